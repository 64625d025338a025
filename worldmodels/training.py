"""One seed from start to end: compiled stretches, with refits and evaluations between them."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from levergate.errors import LevergateError
from worldmodels import hooks
from worldmodels.lever import Lever
from worldmodels.loop import Stream, Training
from worldmodels.model import Model
from worldmodels.trainer import Trainer


def _refits(trainer: Trainer) -> dict[int, list[Lever]]:
    """The levers to refit, by decision. None comes before the first update."""
    schedule = trainer.schedule
    due: dict[int, list[Lever]] = {}
    for lever in hooks.having(trainer.levers, "refit"):
        steps = hooks.count(lever, "refit_every", schedule.steps) or schedule.steps
        period = max(1, steps // schedule.action_repeat)
        stops = range(period, schedule.decisions + 1, period)
        stops = stops[(schedule.random_decisions - 1) // period :]
        if not stops or stops[0] == schedule.decisions:
            cause = (
                f"gives {steps} steps, so it would never refit within a budget of {schedule.steps}"
            )
            raise LevergateError(hooks.fault(lever, "refit_every", cause))
        for stop in stops:
            due.setdefault(stop, []).append(lever)
    return due


def _refit(trainer: Trainer, state: Training, lever: Lever) -> Training:
    model = state.learner.model
    key = model.own_key(lever, state.key(Stream.REFITS, state.replay.added))
    fitted = hooks.next_state(lever, "refit", trainer.sample(state, model.window(lever), key))
    # A copy, since the loop is given its buffers and a hook may return one twice.
    model = model.with_state(lever, jax.tree.map(jnp.copy, fitted))
    return state._replace(learner=state.learner._replace(model=model))


def _is_finite(model: Model) -> bool:
    params = (model.params, [own.params for own in model.own.values()])
    return all(np.isfinite(leaf).all() for leaf in jax.device_get(jax.tree.leaves(params)))


def train(
    trainer: Trainer, seed: int, progress: Callable[[float], None] = lambda done: None
) -> tuple[Training, np.ndarray]:
    """The last state, and returns [evaluation, episode], which are NaN from a divergence on."""
    schedule = trainer.schedule
    refits, state = _refits(trainer), trainer.start(seed)
    evaluations = schedule.evaluation_decisions
    returns = np.full((len(evaluations), schedule.episodes), np.nan)
    for stop in sorted({*evaluations, *refits}):
        state = trainer.advance(state, stop)
        if not _is_finite(state.learner.model):
            break
        for lever in refits.get(stop, ()):
            state = _refit(trainer, state, lever)
        if stop in evaluations:
            episodes = trainer.evaluate(state, state.key(Stream.EVALUATIONS, stop))
            returns[evaluations.index(stop)] = episodes.returns
        progress(stop / schedule.decisions)
    return state, returns
