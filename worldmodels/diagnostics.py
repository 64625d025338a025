"""Measures a finished pilot with its levers' `@diagnostic` methods."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial

import jax
import numpy as np

from levergate.errors import LevergateError
from worldmodels import hooks
from worldmodels.devices import compiled
from worldmodels.evaluation import Episodes, play
from worldmodels.lever import Lever, Planner, Trained
from worldmodels.loop import Stream, Training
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


def measure(trainer: Trainer, state: Training, levers: Iterable[Lever]) -> dict[str, float]:
    """`levers` lists the arm's own first. Where two share a method, the first is used."""
    model, count = trainer.model(state), trainer.schedule.episodes
    episode_key, replay_key, held_out_key = jax.random.split(state.key(Stream.DIAGNOSTICS, 0), 3)
    episodes = trainer.evaluate(state, episode_key)

    def play_with(planner: Planner) -> Episodes:
        program = partial(play, trainer.evaluated_in, model, planner, count)
        # A planner is a closure, so its program can serve no other call and is not kept.
        played: Episodes = compiled.__wrapped__(program, trainer.optimisation)(episode_key)
        return played

    @cache
    def trained(length: int) -> Trained:
        held_out = trainer.roll_out(state, windows_of(episodes, length), held_out_key)
        sample = trainer.sample(state, length, replay_key)
        return Trained(model, in_order(state.replay), sample, held_out, play_with)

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
