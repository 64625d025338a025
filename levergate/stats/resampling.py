"""Bootstrap resamples, held as how often each seed is drawn.

They depend on the seed count alone. Applied to sorted scores, they make every result a function
of the scores and not of their order or of any global random state.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb

import numpy as np
import scipy
from numpy.typing import NDArray

from levergate.stats.arrays import ROUNDING, Floats

DRAWS = 10_000
_MAX_ENUMERATED = 20_000
_BATCH_ELEMENTS = 120_000


def batches(count: int, elements_each: int) -> Iterator[slice]:
    """Slices of `range(count)` whose working arrays stay in the processor's cache."""
    size = max(1, _BATCH_ELEMENTS // elements_each)
    return (slice(start, start + size) for start in range(0, count, size))


def draw_counts(
    seeds: int, draws: int, stream: int = 0, picks: int | None = None
) -> NDArray[np.uint8]:
    """[seed, draw], for draws of `picks` seeds (all, by default). Streams are independent."""
    generator = np.random.default_rng([seeds, stream])
    counts = np.empty((seeds, draws), dtype=np.uint8)
    for batch in batches(draws, seeds):
        width = counts[:, batch].shape[1]
        cells = generator.integers(seeds, size=(picks or seeds, width)) * width + np.arange(width)
        counts[:, batch] = np.bincount(cells.ravel(), minlength=seeds * width).reshape(seeds, -1)
    return counts


def paired_off(baseline: Floats, candidate: Floats, partners: int = 1) -> Floats:
    """Differences between two arms' statistics over the same draws, [trial, draw] each.

    A draw meets others evenly spaced round the circle. They are independent of it, and swapping
    the arms negates the same set of differences.
    """
    step = baseline.shape[1] // (partners + 1)
    turns = range(1, partners + 1)
    return np.hstack([candidate - np.roll(baseline, step * turn, axis=1) for turn in turns])


def lower_of(bound: Floats, resamples: Floats, odds: Floats, tail: Floats) -> Floats:
    """Each trial's `tail` quantile of its resamples, or its `bound` if that is lower."""
    lowest = bound.copy()
    for trial, row in enumerate(resamples):
        # Sorting is the main cost, and only what lies below the bound can matter.
        below = np.flatnonzero(row < bound[trial])
        below = below[np.argsort(row[below])]
        rank = np.searchsorted(odds[below].cumsum(), tail[trial] * (1 - ROUNDING))
        if rank < len(below):
            lowest[trial] = row[below[rank]]
    return lowest


def resampled_differences(baseline: Floats, candidate: Floats) -> tuple[Floats, Floats]:
    """Bootstrapped differences of means [trial, resample] and their probabilities [resample]."""
    m, n = baseline.shape[1], candidate.shape[1]
    if comb(2 * m - 1, m) * comb(2 * n - 1, n) > _MAX_ENUMERATED:
        differences = paired_off(baseline @ _drawn(m), candidate @ _drawn(n))
        return differences, np.full(DRAWS, 1 / DRAWS)
    (base_shares, base_odds), (shares, odds) = _enumerated(m), _enumerated(n)
    differences = (candidate @ shares)[:, :, None] - (baseline @ base_shares)[:, None, :]
    return differences.reshape(len(baseline), -1), np.outer(odds, base_odds).ravel()


@lru_cache(maxsize=4)
def _drawn(seeds: int) -> Floats:
    return draw_counts(seeds, DRAWS) / seeds


@lru_cache
def _enumerated(seeds: int) -> tuple[Floats, Floats]:
    """Every distinct resample's shares [seed, resample], and its multinomial probability."""
    picks = np.array(list(combinations_with_replacement(range(seeds), seeds)))
    counts = (picks == np.arange(seeds)[:, None, None]).sum(axis=2)
    return counts / seeds, scipy.special.factorial(seeds) / scipy.special.factorial(counts).prod(
        axis=0
    ) / seeds**seeds
