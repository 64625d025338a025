"""Measures a finished pilot with its levers' `@diagnostic` methods."""

from collections.abc import Iterable
from contextlib import suppress

import jax
import numpy as np

from levergate.errors import LevergateError
from worldmodels import hooks
from worldmodels.evaluation import Episodes, play
from worldmodels.lever import Lever, Trained
from worldmodels.loop import Stream, Training
from worldmodels.replay import Steps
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
    """`levers` lists the arm's own first. Of two of one class, the first is used."""
    environment, count, model = trainer.environment, trainer.schedule.episodes, trainer.model(state)
    episode_key, replay_key, held_out_key = jax.random.split(state.key(Stream.DIAGNOSTICS, 0), 3)
    episodes = trainer.evaluate(state, episode_key)
    values: dict[str, float] = {}
    owners: dict[str, Lever] = {}
    for lever in filter(hooks.diagnostics_of, levers):
        length = hooks.window_of(lever, model.config) or model.config.horizon
        trained = Trained(
            model=model,
            replay=trainer.sample(state, length, replay_key),
            held_out=trainer.roll_out(state, windows_of(episodes, length), held_out_key),
            play=lambda planner: play(environment, model, planner, count, episode_key),
        )
        for name in hooks.diagnostics_of(lever):
            owner = owners.setdefault(name, lever)
            if getattr(type(owner), name) is not getattr(type(lever), name):
                cause = f"has the name of a diagnostic of {hooks.name_of(owner)}"
                raise LevergateError(hooks.fault(lever, name, cause))
            # The other arm's lever may need parameters that this arm lacks.
            with suppress(*() if lever in trainer.levers else (hooks.MissingLeverError,)):
                if name not in values:
                    values[name] = float(hooks.scalar(lever, name, trained))
    return values
