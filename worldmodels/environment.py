"""A Playground task with action repeat. It never resets itself: the loop that uses it does."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from worldmodels.model import Spaces
from worldmodels.tasks import Task


class Outcome(NamedTuple):
    """The environment after a reset or a decision."""

    physics: Any
    observation: Array
    reward: Array  # summed over the repeated steps
    terminated: Array  # by the task itself, never by a time limit


@dataclass(frozen=True)
class Environment:
    simulator: Any  # with Playground's reset, step and action_size
    action_repeat: int
    episode_decisions: int
    terminates: bool

    @cached_property
    def blank(self) -> Outcome:
        """The shapes and dtypes of an outcome."""
        shapes: Outcome = jax.eval_shape(self.reset, jax.random.PRNGKey(0))
        return shapes

    @property
    def spaces(self) -> Spaces:
        return Spaces(self.blank.observation.shape[0], self.simulator.action_size, self.terminates)

    # Jitted so that training and evaluation share one trace of the simulator, which takes seconds.
    @cached_property
    def reset(self) -> Any:
        """key -> Outcome"""
        return jax.jit(self._reset)

    @cached_property
    def step(self) -> Any:
        """(Outcome, action) -> Outcome"""
        return jax.jit(self._step)

    def _reset(self, key: Array) -> Outcome:
        with _exact():
            physics = _strongly_typed(self.simulator.reset(key))
        return Outcome(physics, physics.obs, jnp.zeros(()), jnp.array(False))

    def _step(self, before: Outcome, action: Array) -> Outcome:
        def repeat(so_far: Outcome, _: None) -> tuple[Outcome, None]:
            with _exact():
                physics = _strongly_typed(self.simulator.step(so_far.physics, action))
            ended = so_far.terminated
            return Outcome(
                physics,
                jnp.where(ended, so_far.observation, physics.obs),
                so_far.reward + jnp.where(ended, 0.0, physics.reward),
                ended | (self.terminates & (physics.done > 0)),
            ), None

        start = before._replace(reward=jnp.zeros(()))
        return jax.lax.scan(repeat, start, length=self.action_repeat)[0]


def _exact() -> Any:
    """Recent GPUs multiply matrices in TF32 by default, which changes the physics."""
    return jax.default_matmul_precision("highest")


def _strongly_typed(tree: Any) -> Any:
    """Weak types in a loop's carry make JAX trace its body twice."""
    return jax.tree.map(
        lambda x: x.astype(x.dtype) if x.weak_type else x, jax.tree.map(jnp.asarray, tree)
    )


@cache
def load(task: Task, action_repeat: int, episode_decisions: int) -> Environment:
    return Environment(task.simulator(), action_repeat, episode_decisions, task.terminates)
