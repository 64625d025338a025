"""The interval for a difference of interquartile means (IQM) over several tasks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from levergate.stats.arrays import ROUNDING, Floats
from levergate.stats.interval import ALPHA, MIN_SEEDS, Interval
from levergate.stats.resampling import DRAWS, batches, draw_counts, paired_off

# A standard deviation settles long before a tail quantile does.
_DRAWS_FOR_SPREAD = 2_000


def task_scale(baseline: Floats, candidate: Floats, least: float = 0.0) -> Floats:
    """The mean absolute score of both arms, which serves negative returns too. [..., seed] in."""
    scale = np.maximum(np.abs(np.concatenate([baseline, candidate], axis=-1)).mean(axis=-1), least)
    return np.where(scale > 0, scale, 1.0)


def overall_interval(
    baseline: Sequence[Floats],
    candidate: Sequence[Floats],
    alpha: float = ALPHA,
    method: str = "guarded",
    least_scales: Sequence[float] | None = None,
) -> Interval:
    """Each arm is one [trial, seed] array a task. The result is a relative gain."""
    baseline, candidate = _normalised(baseline, candidate, least_scales or [0.0] * len(baseline))
    seeds = min(task.shape[1] for task in (*baseline, *candidate))
    scores = seeds * len(baseline)
    trim = (scores // 4) / scores
    difference = _observed_iqm(candidate, trim) - _observed_iqm(baseline, trim)
    if seeds < MIN_SEEDS:
        return Interval.absent(difference)

    draws = _DRAWS_FOR_SPREAD if method == "guarded" else DRAWS
    base_iqms, iqms = (_resampled_iqm(arm, trim, draws) for arm in (baseline, candidate))
    error = np.sqrt((base_iqms.var(axis=1) + iqms.var(axis=1)) * seeds / (seeds - 1))
    constant = error < ROUNDING
    if method == "guarded":
        half_width = -stdtrit(2 * seeds - 2, alpha) * error
        low, high = difference - half_width, difference + half_width
        p_value = stdtr(2 * seeds - 2, -difference / np.maximum(error, ROUNDING))
    else:
        resamples = paired_off(base_iqms, iqms)
        low, high = np.quantile(resamples, [alpha, 1 - alpha], axis=1)
        p_value = (resamples < ROUNDING).mean(axis=1)
    interval = Interval.bounded(difference, low, high, p_value, error * np.sqrt(seeds))
    return interval.exact_where(constant, seeds, seeds, alpha)


def _normalised(
    baseline: Sequence[Floats], candidate: Sequence[Floats], least_scales: Sequence[float]
) -> tuple[list[Floats], list[Floats]]:
    base_tasks, tasks = [], []
    for base, scores, least in zip(baseline, candidate, least_scales, strict=True):
        base, scores = np.sort(base, axis=1), np.sort(scores, axis=1)
        centre = np.concatenate([base, scores], axis=1).mean(axis=1, keepdims=True)
        scale = task_scale(base, scores, least)[:, None]
        base_tasks.append((base - centre) / scale)
        tasks.append((scores - centre) / scale)
    return base_tasks, tasks


def _observed_iqm(arm: Sequence[Floats], trim: float) -> Floats:
    once = np.ones((sum(task.shape[1] for task in arm), 1), dtype=np.uint8)
    return _weighted_iqm(arm, once, trim)[:, 0]


def _resampled_iqm(arm: Sequence[Floats], trim: float, draws: int) -> Floats:
    counts = [draw_counts(task.shape[1], draws, stream) for stream, task in enumerate(arm)]
    return _weighted_iqm(arm, np.concatenate(counts), trim)


def _weighted_iqm(arm: Sequence[Floats], counts: NDArray[np.uint8], trim: float) -> Floats:
    """[trial, draw], from how often each score is drawn, [score, draw].

    Every task weighs the same whatever its seed count. Otherwise two arms with ragged counts
    would be different mixtures of tasks, and would differ with no lever at all.
    """
    scores = np.concatenate(arm, axis=1)
    sizes = [task.shape[1] for task in arm]
    weights = np.repeat([1 / (len(arm) * size) for size in sizes], sizes)
    order = np.argsort(scores, axis=1, kind="stable")
    ranked = np.take_along_axis(scores, order, axis=1)
    gaps = np.diff(ranked, axis=1)
    iqms = np.empty((len(scores), counts.shape[1]))
    for rows in batches(len(scores), 8 * counts.shape[1]):
        # Summation by parts: each gap between neighbours counts by the kept mass above it.
        below, total = np.zeros_like(iqms[rows]), np.zeros_like(iqms[rows])
        for drawn, gap in zip(order[rows].T, gaps[rows].T, strict=False):
            below += counts[drawn] * weights[drawn, None]
            total += gap[:, None] * (1 - trim - below.clip(trim, 1 - trim))
        iqms[rows] = ranked[rows, :1] + total / (1 - 2 * trim)
    return iqms
