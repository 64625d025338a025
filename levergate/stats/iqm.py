"""The interquartile mean (IQM) of one arm's tasks, observed and resampled.

Every task weighs the same whatever its seed count. Otherwise two arms with ragged counts would be
different mixtures of tasks, and would differ with no lever at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from levergate.stats.arrays import Floats
from levergate.stats.resampling import draw_counts


@dataclass(frozen=True, eq=False)
class Draws:
    """How often each score is drawn, [score, draw], and what one drawing of it weighs, [score]."""

    counts: NDArray[np.uint8]
    weights: Floats

    @classmethod
    def observed(cls, seeds: Sequence[int]) -> Self:
        return cls(np.ones((sum(seeds), 1), dtype=np.uint8), _weights(seeds, seeds))

    @classmethod
    def stratified(cls, seeds: Sequence[int], pools: Sequence[int], draws: int) -> Self:
        """Task i draws `seeds[i]` scores from a pool of its own, of size `pools[i]`."""
        counts = [
            draw_counts(pool, draws, stream, picks)
            for stream, (picks, pool) in enumerate(zip(seeds, pools, strict=True))
        ]
        return cls(np.vstack(counts), _weights(seeds, pools))

    def iqm(self, tasks: Sequence[Floats], trim: float) -> Floats:
        """[trial, draw], from a [trial, score] array a task, less a share `trim` at each end."""
        scores = np.hstack(tasks)
        order = np.argsort(scores, axis=1, kind="stable")
        ranked = np.take_along_axis(scores, order, axis=1)
        # Summation by parts: each gap between neighbours is discounted by the kept mass below it.
        below, discount = np.zeros((2, len(scores), self.counts.shape[1]))
        for drawn, gap in zip(order[:, :-1].T, np.diff(ranked, axis=1).T, strict=True):
            below += self.counts[drawn] * self.weights[drawn, None]
            discount += gap[:, None] * below.clip(trim, 1 - trim)
        ends = (1 - trim) * ranked[:, -1:] - trim * ranked[:, :1]
        iqms: Floats = (ends - discount) / (1 - 2 * trim)
        return iqms


def _weights(seeds: Sequence[int], pools: Sequence[int]) -> Floats:
    return np.repeat([1 / (len(seeds) * picks) for picks in seeds], pools)
