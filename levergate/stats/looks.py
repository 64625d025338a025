"""Planned looks: stopping early without spending more than the stated error."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from levergate.errors import LevergateError
from levergate.stats.arrays import Bools, Floats
from levergate.stats.comparison import Comparison
from levergate.stats.interval import ALPHA, MIN_SEEDS, cluster_chance

_LAST_LEVEL = 0.02
_ONLY_INTERIM_LEVEL = 0.005
_INTERIM_LEVEL = 0.0025
_INTERIM_TOTAL = 0.0075


def look_level(looks: Sequence[int], index: int) -> float:
    """The one-sided level of `looks[index]`, where looks are rising seed counts."""
    if not looks or any(later <= earlier for earlier, later in pairwise((0, *looks))):
        raise LevergateError(f"Looks {looks}: give rising seed counts, such as (5, 10).")
    if not 0 <= index < len(looks):
        raise LevergateError(f"Looks {looks} have no look number {index}.")
    if len(looks) == 1:
        return ALPHA
    if index == len(looks) - 1:
        # An early look on very few seeds can spend more than its level, and the last one pays.
        spent = [cluster_chance(seeds, seeds) for seeds in looks[:-1] if seeds >= MIN_SEEDS]
        return min(_LAST_LEVEL, ALPHA - max(spent, default=0.0))
    if len(looks) == 2:
        return _ONLY_INTERIM_LEVEL
    return min(_INTERIM_LEVEL, _INTERIM_TOTAL / (len(looks) - 1))


def should_abandon(comparison: Comparison, seeds: int, last_look: int) -> bool:
    """Whether the remaining seeds are unlikely to show a win. That is not a null."""
    return bool(is_futile(comparison.difference, comparison.overall.margin, seeds, last_look))


def is_futile(
    difference: float | Floats, margin: float | Floats, seeds: int, last_look: int
) -> Bools:
    return np.less(difference, margin / 2 * seeds / last_look) & (seeds < last_look)
