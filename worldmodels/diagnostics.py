"""Measures a finished pilot with its levers' `@diagnostic` methods."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial

import jax
import numpy as np

from levergate.errors import LevergateError
from worldmodels import evaluation, hooks
from worldmodels.devices import compiled
from worldmodels.evaluation import Episodes
from worldmodels.lever import Lever, Planner, Trained
from worldmodels.loop import Stream, Training
from worldmodels.model import Model
from worldmodels.replay import Steps, in_order
from worldmodels.trainer import LARGE_SAMPLE, Trainer


def windows_of(episodes: Episodes, length: int) -> Steps:
    """[length, window, ...]: evenly spaced among the windows that lie within an episode."""
    episode, first = np.nonzero(np.asarray(episodes.running)[:, length - 1 :])
    if not len(first):
        raise LevergateError(f"No held-out episode lasted the {length} decisions of a window.")
    picks = np.linspace(0, len(first) - 1, LARGE_SAMPLE).round().astype(int)
    times = first[picks] + np.arange(length)[:, None]
    return Steps(*(np.asarray(each)[episode[picks], times] for each in episodes.steps))


def play_with(trainer: Trainer, model: Model, key: jax.Array, planner: Planner) -> Episodes:
    """A planner is a new closure each time, so no program is kept in memory for it.

    The arrays that it closes over become arguments. Other seeds then find it in the disk's cache.
    """
    play = partial(evaluation.play, trainer.evaluated_in, model, planner, trainer.schedule.episodes)
    traced, shapes = jax.make_jaxpr(play, return_shape=True)(key)
    program = compiled.__wrapped__(partial(jax.core.eval_jaxpr, traced.jaxpr), trainer.optimisation)
    played: Episodes = jax.tree.unflatten(jax.tree.structure(shapes), program(traced.consts, key))
    return played


def measure(trainer: Trainer, state: Training, levers: Iterable[Lever]) -> dict[str, float]:
    """`levers` lists the arm's own first. Where two share a method, the first is used."""
    model = trainer.model(state)
    episode_key, replay_key, held_out_key = jax.random.split(state.key(Stream.DIAGNOSTICS, 0), 3)
    episodes = trainer.evaluate(state, episode_key)
    play = partial(play_with, trainer, model, episode_key)

    @cache
    def trained(length: int) -> Trained:
        held_out = trainer.roll_out(state, windows_of(episodes, length), held_out_key)
        sample = trainer.sample(state, length, replay_key)
        return Trained(model, in_order(state.replay), sample, held_out, play)

    values: dict[str, float] = {}
    owners: dict[str, Lever] = {}
    for lever in levers:
        for name in hooks.diagnostics_of(lever):
            owner = owners.setdefault(name, lever)
            if getattr(type(owner), name) is not getattr(type(lever), name):
                cause = f"has the name of a diagnostic of {hooks.name_of(owner)}"
                raise LevergateError(hooks.fault(lever, name, cause))
            # The other arm's lever may need parameters that this arm lacks.
            with suppress(*() if lever in trainer.levers else (hooks.MissingLeverError,)):
                if name not in values:
                    values[name] = float(hooks.scalar(lever, name, trained(model.window(lever))))
    return values
