"""A run but for its seed, and the compiled programs that serve it."""

from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from worldmodels import evaluation, hooks, loop, losses, replay
from worldmodels.config import Config
from worldmodels.devices import compiled
from worldmodels.environment import Environment
from worldmodels.evaluation import Episodes
from worldmodels.lever import Lever, Rollout
from worldmodels.loop import Training
from worldmodels.model import Model
from worldmodels.profiles import Schedule
from worldmodels.replay import Steps

LARGE_SAMPLE = 2048  # windows given to a refit or a diagnostic


class Trainer(NamedTuple):
    """`config` is as the levers' `configure` hooks left it."""

    environment: Environment
    config: Config
    levers: tuple[Lever, ...]
    schedule: Schedule
    optimisation: int | None = None  # see `devices.compiled`
    kind: type[Model] = Model
    origin: str = ""  # for its checkpoints: see `origin.write`
    examination: Environment | None = None  # where it is evaluated, if not where it trains

    @property
    def evaluated_in(self) -> Environment:
        return self.examination or self.environment

    @property
    def pace(self) -> loop.Pace:
        return loop.Pace(*(getattr(self.schedule, name) for name in loop.Pace._fields))

    def start(self, seed: int) -> Training:
        # What only shapes the config or the key is left out, so that such arms share a compile.
        traced = [hook for hook in hooks.HOOKS if hook != "configure"]
        levers = tuple(it for it in self.levers if any(hooks.overrides(it, h) for h in traced))
        model = self.kind(
            replace(self.config, stream=0), levers, self.environment.spaces, self.schedule.steps
        )
        key = np.random.SeedSequence([seed, self.config.stream]).generate_state(2)
        capacity = min(self.config.replay_capacity, self.schedule.decisions)
        start = compiled(loop.start, 0, static_argnums=(0, 1))  # it runs once a seed
        state: Training = start(self.environment, capacity, model, key)
        return state

    def advance(self, state: Training, until: int) -> Training:
        """Train until `until` decisions have been made. `state` is used up."""
        advance = compiled(loop.advance, self.optimisation, static_argnums=0, donate_argnums=1)
        advanced: Training = advance(self.environment, state, until, self.pace)
        return advanced

    def evaluate(self, state: Training, key: Array) -> Episodes:
        evaluate = compiled(evaluation.evaluate, self.optimisation, static_argnums=(0, 1))
        count = self.schedule.episodes
        episodes: Episodes = evaluate(self.evaluated_in, count, self.model(state), key)
        return episodes

    def model(self, state: Training) -> Model:
        return loop.scheduled(state.learner.model, self.steps(state))

    def steps(self, state: Training) -> Array:
        return jnp.asarray(int(state.replay.added) * self.schedule.action_repeat)

    def roll_out(self, state: Training, windows: Steps, key: Array) -> Rollout:
        arguments = self.model(state), windows, self.steps(state), state.learner.updates, key
        rollout: Rollout = compiled(losses.roll_out, self.optimisation)(*arguments)
        return rollout

    def sample(self, state: Training, length: int, key: Array) -> Rollout:
        """A large batch from replay."""
        window_key, key = jax.random.split(key)
        memory = state.replay
        if length not in memory.starts:  # the other arm's lever may want longer windows
            memory = replay.with_length(memory, length)
        sample = compiled(replay.sample, 0, static_argnums=(1, 2))
        return self.roll_out(state, sample(memory, length, LARGE_SAMPLE, window_key), key)
