"""Several seeds side by side in one compiled program, which is how a GPU is kept busy."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from worldmodels import evaluation, loop
from worldmodels.devices import compiled
from worldmodels.environment import Environment
from worldmodels.loop import Training
from worldmodels.trainer import Trainer

T = TypeVar("T")
_SEEDS = "seeds"


def advance(trainer: Trainer, states: Sequence[Training], until: int) -> list[Training]:
    """`Trainer.advance` on states that have all made the same number of decisions."""
    if len(states) == 1:
        return [trainer.advance(states[0], until)]
    program = compiled(_advance, trainer.optimisation, static_argnums=0, donate_argnums=1)
    stacked = program(trainer.environment, _stack(states), until, trainer.pace)
    return [jax.tree.map(lambda leaf, at=at: leaf[at], stacked) for at in range(len(states))]


def evaluate(trainer: Trainer, states: Sequence[Training], keys: Sequence[Array]) -> np.ndarray:
    """Returns, [seed, episode]."""
    if len(states) == 1:
        return trainer.evaluate(states[0], keys[0]).returns[None]
    program = compiled(_evaluate, trainer.optimisation, static_argnums=(0, 1))
    models = _stack([trainer.model(state) for state in states])
    episodes: evaluation.Episodes = program(
        trainer.evaluated_in, trainer.schedule.episodes, models, jnp.stack(keys)
    )
    return episodes.returns


def _stack(trees: Sequence[T]) -> T:
    stacked: T = jax.tree.map(lambda *leaves: jnp.stack(leaves), *trees)
    return stacked


def _advance(environment: Environment, states: Training, until: int, pace: loop.Pace) -> Training:
    # A loop or branch whose condition differs by seed would copy every replay buffer at each pass.
    # So the counters are shared, and all seeds pause whenever one needs a reset.
    added, updates = states.replay.added[0], states.learner.updates[0]

    def anyone(flag: Array) -> Array:
        total: Array = jax.lax.psum(flag.astype(jnp.int32), _SEEDS)  # type: ignore[no-untyped-call]
        return total > 0

    def one(state: Training) -> Training:
        state = state._replace(
            replay=state.replay._replace(added=added),
            learner=state.learner._replace(updates=updates),
        )
        return loop.advance(environment, state, until, pace, anyone)

    return jax.vmap(one, axis_name=_SEEDS)(states)


def _evaluate(environment: Environment, episodes: int, models: Any, keys: Array) -> Any:
    return jax.vmap(partial(evaluation.evaluate, environment, episodes))(models, keys)
