"""Whole episodes without exploration noise, scored by the task's reward alone."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from worldmodels.environment import Environment, Outcome
from worldmodels.lever import Planner
from worldmodels.model import Model
from worldmodels.planner import planner_of
from worldmodels.replay import Steps


class Episodes(NamedTuple):
    steps: Steps  # [episode, decision, ...]
    running: Array  # [episode, decision], False once the episode has terminated

    @property
    def returns(self) -> np.ndarray:
        returns: np.ndarray = np.where(self.running, self.steps.reward, 0.0).sum(axis=-1)
        return returns


def play(
    environment: Environment, model: Model, planner: Planner, episodes: int, key: Array
) -> Episodes:
    def decide(carry: tuple[Outcome, Any], key: Array) -> tuple[Any, Episodes]:
        before, memory = carry
        action, memory = planner.act(model.encode(before.observation), memory, key, False)
        after = environment.step(before, action)
        return (after, memory), Episodes(before.leading_to(action, after), ~before.terminated)

    def episode(key: Array) -> Episodes:
        keys = jax.random.split(key, 1 + environment.episode_decisions)
        return jax.lax.scan(decide, (environment.reset(keys[0]), planner.memory), keys[1:])[1]

    # Side by side pays on a GPU. On a CPU it only lengthens the compile.
    keys = jax.random.split(key, episodes)
    played: Episodes = (
        jax.lax.map(episode, keys) if jax.default_backend() == "cpu" else jax.vmap(episode)(keys)
    )
    return played


def evaluate(environment: Environment, episodes: int, model: Model, key: Array) -> Episodes:
    return play(environment, model, planner_of(model), episodes, key)
