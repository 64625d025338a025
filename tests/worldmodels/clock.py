"""A task whose every observation says which episode and step it belongs to."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import jax
import jax.numpy as jnp

from worldmodels import devices
from worldmodels.environment import Environment
from worldmodels.profiles import DEBUG, Schedule
from worldmodels.trainer import Trainer

REPEAT, EPISODE_DECISIONS, FALLS_AT_STEP = 2, 10, 7
# 53 decisions: the budget and the evaluations all end in the middle of an episode.
SCHEDULE = Schedule(
    steps=106,
    evaluations=2,
    episodes=4,
    action_repeat=REPEAT,
    episode_steps=REPEAT * EPISODE_DECISIONS,
    random_decisions=20,
    first_updates=5,
)


class State(NamedTuple):
    obs: jax.Array  # [the episode's random tag, steps so far, position]
    reward: jax.Array
    done: jax.Array


@dataclass(frozen=True)
class Clock:
    """Pays 1 a step. An episode whose tag is above one half is done at step 7."""

    action_size = 1

    def reset(self, key):
        return State(jnp.array([jax.random.uniform(key), 0, 0]), jnp.zeros(()), jnp.zeros(()))

    def step(self, state, action):
        obs = state.obs + jnp.array([0, 1, 0.1 * action[0]])
        done = (obs[0] > 0.5) & (obs[1] == FALLS_AT_STEP)
        return State(obs, jnp.ones(()), done.astype(float))


@cache
def clock(terminates):
    return Environment(Clock(), REPEAT, EPISODE_DECISIONS, terminates)


def clock_trainer(*levers, terminates=False, optimisation=0, config=DEBUG.config, **schedule):
    devices.keep_compiled_programs()
    return Trainer(clock(terminates), config, levers, replace(SCHEDULE, **schedule), optimisation)
