"""Fewer points for drawing, with every extreme kept."""

from bisect import bisect_right
from collections.abc import Sequence

SLICES = 150
MOST_POINTS = 2 * SLICES + 2


def thin(steps: Sequence[float], returns: Sequence[float | None]) -> list[int]:
    """The indices to draw, in order; all of them for a curve of `MOST_POINTS` or fewer.

    Besides its two ends, a longer curve keeps the lowest and the highest return in each of
    `SLICES` equal spans of steps, and the first missing return there, so that gaps still show.
    """
    count = len(steps)
    if count <= MOST_POINTS:
        return list(range(count))
    span = (steps[-1] - steps[0]) / SLICES
    stops = [bisect_right(steps, steps[0] + span * index) for index in range(1, SLICES)]
    kept = {0, count - 1}
    for start, stop in zip([0, *stops], [*stops, count], strict=True):
        window = returns[start:stop]
        finite = [value for value in window if value is not None]
        if finite:
            kept |= {start + window.index(min(finite)), start + window.index(max(finite))}
        if len(finite) < len(window):
            kept.add(start + window.index(None))
    return sorted(kept)
