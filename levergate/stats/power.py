"""What a design can detect, by simulating whole experiments on normal scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from levergate.errors import LevergateError
from levergate.stats.arrays import Bools, Floats, Indices, is_finite_number
from levergate.stats.interval import MIN_SEEDS, Interval
from levergate.stats.lever import across_looks
from levergate.stats.looks import is_futile, look_level
from levergate.stats.one_task import task_interval
from levergate.stats.several_tasks import overall_interval
from levergate.stats.verdicts import verdicts

_TRIALS = 400
_PEAK_FINAL_CORRELATION = 0.7
# Scores this close to 1 make a relative gain an absolute one.
_SMALL_SPREAD = 1e-4
_GAIN_STEP = 0.02
_LARGEST_EXCESS = 50


@dataclass(frozen=True, eq=False)
class Outcomes:
    """How simulated experiments ended, [trial]. `gained`: every lower bound was above zero."""

    won: Bools
    gained: Bools
    seeds: NDArray[np.int_]
    p_value: Floats


def follow_looks(
    intervals_at: Callable[[Indices, int, float], Sequence[Interval]],
    looks: Sequence[int],
    margin: float,
    trials: int,
) -> Outcomes:
    """Stop each trial when every measure wins, or any is harmful or futile.

    `intervals_at(trials, seeds, alpha)` gives each measure's interval for the trials still running.
    """
    won, gained = np.zeros((2, trials), dtype=bool)
    outcomes = Outcomes(won, gained, np.zeros(trials, dtype=int), np.ones(trials))
    running = np.arange(trials)
    for index, seeds in enumerate(looks):
        if len(running) == 0:
            break
        alpha = look_level(looks, index)
        measures = intervals_at(running, seeds, alpha)
        judged = np.array([verdicts(one, margin) for one in measures])
        futile = np.array([is_futile(one.difference, margin, seeds, looks[-1]) for one in measures])
        p_value = np.max([np.nan_to_num(one.p_value, nan=1.0) for one in measures], axis=0)
        won[running] = (judged == "win").all(axis=0)
        gained[running] = np.all([one.direction > 0 for one in measures], axis=0)
        outcomes.seeds[running] = seeds
        outcomes.p_value[running] = across_looks(p_value, alpha)
        running = running[~(won[running] | ((judged == "harmful") | futile).any(axis=0))]
    return outcomes


def gate_power(looks: Sequence[int], gain: float, margin: float = 0.0, tasks: int = 1) -> float:
    """The chance that peak and final both win overall, to within about five points.

    `gain` and `margin` are in standard deviations between seeds, and the same on every task.
    """
    if not (is_finite_number(gain) and is_finite_number(margin) and margin >= 0 and tasks >= 1):
        raise LevergateError(
            f"gain={gain!r}, margin={margin!r}, tasks={tasks!r}: give finite numbers, a margin of "
            "zero or more and at least one task."
        )

    def intervals_at(trials: Indices, seeds: int, alpha: float) -> list[Interval]:
        return [one[trials].shifted(gain) for one in _without_gain(seeds, alpha, tasks)]

    return float(follow_looks(intervals_at, looks, margin, _TRIALS).won.mean())


def detectable_gain(
    looks: Sequence[int], margin: float = 0.0, tasks: int = 1, power: float = 0.8
) -> float | None:
    """The least gain, in standard deviations, with this `gate_power`; None if there is none."""
    too_small, enough = 0.0, margin + _LARGEST_EXCESS
    if max(looks, default=0) < MIN_SEEDS or gate_power(looks, enough, margin, tasks) < power:
        return None
    while enough - too_small > _GAIN_STEP:
        middle = (too_small + enough) / 2
        if gate_power(looks, middle, margin, tasks) >= power:
            enough = middle
        else:
            too_small = middle
    return enough


@lru_cache(maxsize=32)
def _without_gain(seeds: int, alpha: float, tasks: int) -> tuple[Interval, ...]:
    """Peak's and final's intervals on identical arms. A gain only shifts them."""
    # Seeds are the slowest axis, so that a later look extends the scores of an earlier one.
    noise = np.random.default_rng(0).standard_normal((seeds, tasks, _TRIALS, 2, 2))
    final, own = noise.transpose(4, 3, 1, 2, 0)
    peak = _PEAK_FINAL_CORRELATION * final + np.sqrt(1 - _PEAK_FINAL_CORRELATION**2) * own
    if tasks == 1:
        return tuple(task_interval(arms[0, 0], arms[1, 0], alpha) for arms in (peak, final))
    return tuple(
        overall_interval(list(arms[0]), list(arms[1]), alpha).scaled(1 / _SMALL_SPREAD)
        for arms in (1 + _SMALL_SPREAD * peak, 1 + _SMALL_SPREAD * final)
    )
