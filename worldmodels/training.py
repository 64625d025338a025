"""Training as compiled stretches, with refits and evaluations between them."""

import time
from collections import deque
from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from levergate.errors import LevergateError
from worldmodels import batching, hooks
from worldmodels.checkpoint import Progress
from worldmodels.lever import Lever
from worldmodels.loop import Stream, Training
from worldmodels.model import Model
from worldmodels.trainer import Trainer

_LONGEST_STRETCH = 2500  # decisions, so that a long run has chances to save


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
    return all(np.isfinite(leaf).all() for leaf in jax.device_get(model.all_parameters()))


def stretches(trainer: Trainer, group: Sequence[Progress]) -> Iterator[float]:
    """Train seeds that are equally far along to their end, in place. Yields the share done."""
    schedule, refits = trainer.schedule, _refits(trainer)
    evaluations = schedule.evaluation_decisions
    pauses = range(_LONGEST_STRETCH, schedule.decisions, _LONGEST_STRETCH)
    made = int(group[0].state.replay.added)
    for stop in sorted(it for it in {*evaluations, *refits, *pauses} if it > made):
        if all(each.diverged for each in group):
            return
        started = time.perf_counter()
        # A diverged seed keeps its place, as another batch size would be another program.
        states = batching.advance(trainer, [each.state for each in group], stop)
        for each, state in zip(group, states, strict=True):
            each.diverged = each.diverged or not _is_finite(state.learner.model)
            for lever in () if each.diverged else refits.get(stop, ()):
                state = _refit(trainer, state, lever)
            each.state = state
        if stop in evaluations:
            keys = [each.state.key(Stream.EVALUATIONS, stop) for each in group]
            returns = batching.evaluate(trainer, [each.state for each in group], keys)
            for each, scores in zip(group, returns, strict=True):
                each.returns[evaluations.index(stop)] = np.nan if each.diverged else scores
        for each in group:
            each.seconds += (time.perf_counter() - started) / len(group)
        yield stop / schedule.decisions


def train(trainer: Trainer, seed: int) -> Progress:
    """One seed from start to end, with no checkpoints."""
    progress = Progress.start(trainer, seed)
    deque(stretches(trainer, [progress]), maxlen=0)
    return progress
