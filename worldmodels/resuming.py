"""Takes seeds to their end from wherever they were interrupted, saving checkpoints on the way."""

import math
import time
from collections.abc import Callable, Iterator, Sequence

import jax

from levergate.arm import Run, Seed
from worldmodels import checkpoint
from worldmodels.checkpoint import Progress
from worldmodels.summary import summarise
from worldmodels.trainer import Trainer
from worldmodels.training import stretches

_LEAST_SECONDS_BETWEEN_SAVES = 2.0
_MOST_SHARE_OF_TIME_SAVING = 0.02


def finish(
    trainer: Trainer, seeds: Sequence[Seed], at_once: int, report: Callable[[float], None]
) -> Iterator[tuple[Seed, Run]]:
    """At most `at_once` seeds train together, and half as many once memory has run out."""
    waiting = list(seeds)
    while waiting:
        # Equal groups, so that they share a compiled program where they can.
        size = math.ceil(len(waiting) / math.ceil(len(waiting) / at_once))
        done = len(seeds) - len(waiting)
        try:
            group = _in_step(trainer, waiting[:size])
            for share in _train(trainer, group):
                report((done + share * len(group)) / len(seeds))
        except jax.errors.JaxRuntimeError as error:
            if size == 1 or "RESOURCE_EXHAUSTED" not in str(error):
                raise
            at_once, group = size // 2, {}
        for seed, progress in group.items():
            if seed.keep:
                checkpoint.save(seed.folder, progress, trainer.origin)
            yield seed, summarise(trainer, progress)
            if not seed.keep:
                (seed.folder / checkpoint.NAME).unlink(missing_ok=True)
            waiting.remove(seed)


def _in_step(trainer: Trainer, seeds: Sequence[Seed]) -> dict[Seed, Progress]:
    """The first seed, and those that have got exactly as far."""
    found = {
        seed: checkpoint.load(seed.folder, trainer)
        if (seed.folder / checkpoint.NAME).exists()
        else Progress.start(trainer, seed.number)
        for seed in seeds
    }
    made = found[seeds[0]].state.replay.added
    return {seed: each for seed, each in found.items() if each.state.replay.added == made}


def _train(trainer: Trainer, group: dict[Seed, Progress]) -> Iterator[float]:
    due = time.monotonic() + _LEAST_SECONDS_BETWEEN_SAVES
    for share in stretches(trainer, list(group.values())):
        if share < 1 and (started := time.monotonic()) >= due:
            for seed, progress in group.items():
                checkpoint.save(seed.folder, progress, trainer.origin)
            pause = (time.monotonic() - started) / _MOST_SHARE_OF_TIME_SAVING
            due = started + max(pause, _LEAST_SECONDS_BETWEEN_SAVES)
        yield share
