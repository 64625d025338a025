"""The interval for a difference of interquartile means (IQM) over several tasks."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from levergate.stats.arrays import ROUNDING, Floats
from levergate.stats.interval import ALPHA, MIN_SEEDS, Interval
from levergate.stats.methods import DEFAULT_METHOD, METHODS, Bootstrap
from levergate.stats.resampling import batches, draw_counts, paired_off

# An IQM costs far more than a subtraction, so each draw is used in several differences.
_DRAWS = 2_000
_PARTNERS = 4


def task_scale(baseline: Floats, candidate: Floats, least: float = 0.0) -> Floats:
    """The mean absolute score of both arms, which serves negative returns too. [..., seed] in."""
    scale = np.maximum(np.abs(np.concatenate([baseline, candidate], axis=-1)).mean(axis=-1), least)
    return np.where(scale > 0, scale, 1.0)


def overall_interval(
    baseline: Sequence[Floats],
    candidate: Sequence[Floats],
    alpha: float = ALPHA,
    method: str = DEFAULT_METHOD,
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

    counts = [_resamples(arm) for arm in (baseline, candidate)]
    parts = []
    for rows in batches(len(difference), _DRAWS * _PARTNERS):
        base_iqms, iqms = (
            _weighted_iqm([task[rows] for task in arm], drawn, trim)
            for arm, drawn in zip((baseline, candidate), counts, strict=True)
        )
        bootstrap = _bootstrap(difference[rows], base_iqms, iqms, seeds)
        # Without spread zero is divided by zero; the exact test replaces those rows.
        with np.errstate(divide="ignore", invalid="ignore"):
            interval = METHODS[method](bootstrap, alpha)
        parts.append(interval.exact_where(bootstrap.spread < ROUNDING, seeds, seeds, alpha))
    return Interval.joined(parts)


def _bootstrap(difference: Floats, base_iqms: Floats, iqms: Floats, seeds: int) -> Bootstrap:
    resamples = paired_off(base_iqms, iqms, _PARTNERS)
    expansion = math.sqrt(seeds / (seeds - 1))
    error = expansion * np.sqrt(base_iqms.var(axis=1) + iqms.var(axis=1))
    return Bootstrap(
        difference,
        resamples,
        np.full(resamples.shape[1], 1 / resamples.shape[1]),
        errors=((error, 2 * seeds - 2),),
        expansion=expansion,
        spread=error * math.sqrt(seeds),
    )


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


def _resamples(arm: Sequence[Floats]) -> NDArray[np.uint8]:
    """Stratified: each task's seeds are drawn on their own."""
    return np.vstack([draw_counts(task.shape[1], _DRAWS, place) for place, task in enumerate(arm)])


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
    # Summation by parts: each gap between neighbours is discounted by the kept mass below it.
    below, discount = np.zeros((2, len(scores), counts.shape[1]))
    for drawn, gap in zip(order[:, :-1].T, np.diff(ranked, axis=1).T, strict=True):
        below += counts[drawn] * weights[drawn, None]
        discount += gap[:, None] * below.clip(trim, 1 - trim)
    ends = (1 - trim) * ranked[:, -1:] - trim * ranked[:, :1]
    iqms: Floats = (ends - discount) / (1 - 2 * trim)
    return iqms
