"""The interval for a difference of interquartile means (IQM) over several tasks."""

import math
from collections.abc import Sequence

import numpy as np

from levergate.stats.arrays import ROUNDING, Floats
from levergate.stats.interval import ALPHA, MIN_SEEDS, Interval
from levergate.stats.iqm import Draws
from levergate.stats.methods import DEFAULT_METHOD, METHODS, Bootstrap
from levergate.stats.resampling import batches, paired_off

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
    arms = _normalised(baseline, candidate, least_scales or [0.0] * len(baseline))
    counts = [[task.shape[1] for task in arm] for arm in arms]
    seeds = min(map(min, counts))
    scores = seeds * len(baseline)
    trim = (scores // 4) / scores
    base_iqm, iqm = (
        Draws.observed(own).iqm(arm, trim)[:, 0] for arm, own in zip(arms, counts, strict=True)
    )
    difference = iqm - base_iqm
    if seeds < MIN_SEEDS:
        return Interval.absent(difference)

    draws = [Draws.stratified(own, own, _DRAWS) for own in counts]
    pools = [m + n for m, n in zip(*counts, strict=True)]
    unequal = counts[0] != counts[1]
    pooled_draws = [Draws.stratified(own, pools, _DRAWS) for own in counts if unequal]
    expansion = math.sqrt(seeds / (seeds - 1))
    parts = []
    for rows in batches(len(difference), _DRAWS * _PARTNERS):
        both = [[task[rows] for task in arm] for arm in arms]
        base_iqms, iqms = (drawn.iqm(arm, trim) for drawn, arm in zip(draws, both, strict=True))
        error = expansion * np.sqrt(base_iqms.var(axis=1) + iqms.var(axis=1))
        errors = [(error, 2 * seeds - 2)]
        if unequal:
            errors.append(_pooled_error(both, pooled_draws, trim, min(pools)))
        resamples = paired_off(base_iqms, iqms, _PARTNERS)
        odds = np.full(resamples.shape[1], 1 / resamples.shape[1])
        spread = error * math.sqrt(seeds)
        bootstrap = Bootstrap(difference[rows], resamples, odds, tuple(errors), expansion, spread)
        # Without spread zero is divided by zero; the exact test replaces those rows.
        with np.errstate(divide="ignore", invalid="ignore"):
            interval = METHODS[method](bootstrap, alpha)
        parts.append(interval.exact_where(spread < ROUNDING, seeds, seeds, alpha))
    return Interval.joined(parts)


def _pooled_error(
    arms: Sequence[Sequence[Floats]], draws: Sequence[Draws], trim: float, pool: int
) -> tuple[Floats, int]:
    """Student's guard for a small arm that looks tight: each arm draws on both arms' residuals."""
    means = [[task.mean(axis=1, keepdims=True) for task in arm] for arm in arms]
    variance = np.zeros(len(means[0][0]))
    for own, other in ((0, 1), (1, 0)):
        tasks = [
            np.hstack([arms[own][task], arms[other][task] - means[other][task] + mean])
            for task, mean in enumerate(means[own])
        ]
        variance += draws[own].iqm(tasks, trim).var(axis=1)
    return np.sqrt(variance * pool / (pool - 2)), pool - 2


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
