"""From an interval and a margin to a verdict."""

import numpy as np
import scipy
from numpy.typing import NDArray

from levergate.stats.arrays import ROUNDING, Floats
from levergate.stats.interval import Interval, separation_chance

MOST_SEEDS_FORECAST = 1_000
_FORECAST_POWER = 0.8


def verdicts(interval: Interval, margin: float | Floats) -> NDArray[np.str_]:
    """One verdict a trial; the first condition that holds gives it."""
    reached = margin * (1 - ROUNDING)
    return np.select(
        [
            (interval.direction > 0) & (interval.difference >= reached),
            (interval.direction < 0) & (interval.difference <= -reached),
            interval.high < reached,
        ],
        ["win", "harmful", "null"],
        "inconclusive",
    )


def seeds_to_settle(interval: Interval, margin: float, seeds: int, alpha: float) -> int | None:
    """Seeds per arm that give an 80% chance of an interval narrow enough for a verdict.

    It takes the observed difference and spread for the truth, so it is a rough guide.
    """
    difference = interval.difference.item()
    reached = margin * (1 - ROUNDING)
    counts = np.arange(seeds + 1, MOST_SEEDS_FORECAST + 1)
    if np.isnan(interval.low.item()):
        if difference == 0 or abs(difference) < reached:
            return None
        return next((n for n in counts.tolist() if separation_chance(n, n) <= alpha), None)
    room = difference if difference >= reached else margin - difference
    errors = scipy.special.ndtri(_FORECAST_POWER) - scipy.special.stdtrit(2 * counts - 2, alpha)
    enough = counts[errors * interval.spread.item() / np.sqrt(counts) < room]
    return int(enough[0]) if len(enough) else None
