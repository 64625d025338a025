"""A Playground task with action repeat. It never resets itself: the loop that uses it does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.interpreters.partial_eval import dce_jaxpr

from worldmodels import kinematics
from worldmodels.model import Spaces
from worldmodels.replay import Steps
from worldmodels.tasks import Task


class Outcome(NamedTuple):
    """The environment after a reset or a decision."""

    physics: Any  # the simulator's state, with None for all that no later step reads
    observation: Array
    reward: Array  # summed over the repeated steps
    terminated: Array  # by the task itself, never by a time limit

    def leading_to(self, action: Array, after: "Outcome") -> Steps:
        terminated = after.terminated.astype(jnp.float32)
        return Steps(self.observation, action, after.reward, terminated, after.observation)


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
        return Spaces(len(self.blank.observation), self.simulator.action_size, self.terminates)

    # Jitted so that training and evaluation share one trace of the simulator, which takes seconds.
    @cached_property
    def reset(self) -> Any:
        """key -> Outcome"""
        return jax.jit(self._reset)

    @cached_property
    def step(self) -> Any:
        """(Outcome, action) -> Outcome"""
        return jax.jit(self._step)

    @cached_property
    def _begin(self) -> Any:
        return _exactly(self.simulator.reset)

    @cached_property
    def _simulate(self) -> Any:
        return _exactly(self.simulator.step)

    @cached_property
    def _whole(self) -> Any:
        """The shapes and dtypes of the simulator's state."""
        return jax.eval_shape(self._begin, jax.random.PRNGKey(0))

    @cached_property
    def _is_read(self) -> Any:
        """For each array of that state, whether any later observation, reward or end depends on it.

        Few do. Without the rest, a reset need not compile the forward dynamics that fill them.
        """

        def step(physics: Any, action: Array) -> Any:
            after = self._simulate(physics, action)
            return after, after.obs, after.reward, after.done

        program = jax.make_jaxpr(step)(self._whole, jnp.zeros(self.simulator.action_size)).jaxpr
        leaves, structure = jax.tree.flatten(self._whole)
        read = [False] * len(leaves)
        while (needed := dce_jaxpr(program, [*read, True, True, True])[1][:-1]) != read:
            read = needed
        return jax.tree.unflatten(structure, read)

    def _pruned(self, physics: Any) -> Any:
        return jax.tree.map(lambda read, leaf: leaf if read else None, self._is_read, physics)

    def _filled(self, physics: Any) -> Any:
        def fill(like: Any, leaf: Array | None) -> Array:
            return jnp.zeros_like(like) if leaf is None else leaf

        return jax.tree.map(fill, self._whole, physics)

    def _reset(self, key: Array) -> Outcome:
        physics = self._begin(key)
        return Outcome(self._pruned(physics), physics.obs, jnp.zeros(()), jnp.array(False))

    def _step(self, before: Outcome, action: Array) -> Outcome:
        def repeat(so_far: Outcome, _: None) -> tuple[Outcome, None]:
            physics = self._simulate(self._filled(so_far.physics), action)
            ended = so_far.terminated
            return Outcome(
                self._pruned(physics),
                jnp.where(ended, so_far.observation, physics.obs),
                so_far.reward + jnp.where(ended, 0.0, physics.reward),
                ended | (self.terminates & (physics.done > 0)),
            ), None

        start = before._replace(reward=jnp.zeros(()))
        return jax.lax.scan(repeat, start, length=self.action_repeat)[0]


def _exactly(function: Callable[..., Any]) -> Any:
    """Recent GPUs multiply matrices in TF32 by default, which changes the physics."""

    def exact(*arguments: Any) -> Any:
        with jax.default_matmul_precision("highest"), kinematics.unfused():
            return _strongly_typed(function(*arguments))

    return jax.jit(exact)


def _strongly_typed(tree: Any) -> Any:
    """Weak types in a loop's carry make JAX trace its body twice."""
    return jax.tree.map(
        lambda x: x.astype(x.dtype) if x.weak_type else x, jax.tree.map(jnp.asarray, tree)
    )


@cache
def load(task: Task, action_repeat: int, episode_decisions: int) -> Environment:
    return Environment(task.simulator(), action_repeat, episode_decisions, task.terminates)
