"""The interval for a difference of means on one task."""

import numpy as np

from levergate.stats.arrays import ROUNDING, Floats
from levergate.stats.interval import ALPHA, MIN_SEEDS, Interval
from levergate.stats.methods import DEFAULT_METHOD, METHODS, Bootstrap
from levergate.stats.resampling import DRAWS, batches, resampled_differences


def task_interval(
    baseline: Floats, candidate: Floats, alpha: float = ALPHA, method: str = DEFAULT_METHOD
) -> Interval:
    """Scores are [trial, seed]; each row is a comparison of its own."""
    m, n = baseline.shape[1], candidate.shape[1]
    unit = np.maximum(np.abs(baseline).max(axis=1), np.abs(candidate).max(axis=1))
    unit = np.where(unit > 0, unit, 1.0)
    baseline, candidate = (np.sort(arm, axis=1) / unit[:, None] for arm in (baseline, candidate))
    if min(m, n) < MIN_SEEDS:
        return Interval.absent(candidate.mean(axis=1) - baseline.mean(axis=1)).scaled(unit)
    # Constant arms divide zero by zero; the exact test replaces those rows.
    with np.errstate(divide="ignore", invalid="ignore"):
        interval = Interval.joined(
            [
                METHODS[method](_bootstrap(baseline[rows], candidate[rows]), alpha)
                for rows in batches(len(unit), DRAWS)
            ]
        )
    constant = np.maximum(np.ptp(baseline, axis=1), np.ptp(candidate, axis=1)) < ROUNDING
    return interval.exact_where(constant, m, n, alpha).scaled(unit)


def _bootstrap(baseline: Floats, candidate: Floats) -> Bootstrap:
    """Welch's error covers unequal variances, and Student's a small arm that looks tight."""
    m, n = baseline.shape[1], candidate.shape[1]
    base_variance, variance = baseline.var(axis=1, ddof=1), candidate.var(axis=1, ddof=1)
    welch = np.sqrt(base_variance / m + variance / n)
    freedom = welch**4 / ((base_variance / m) ** 2 / (m - 1) + (variance / n) ** 2 / (n - 1))
    pooled_variance = ((m - 1) * base_variance + (n - 1) * variance) / (m + n - 2)
    student = np.sqrt(pooled_variance * (1 / m + 1 / n))
    return Bootstrap(
        candidate.mean(axis=1) - baseline.mean(axis=1),
        *resampled_differences(baseline, candidate),
        errors=((welch, freedom), (student, m + n - 2)),
        expansion=welch / np.sqrt(baseline.var(axis=1) / m + candidate.var(axis=1) / n),
        spread=np.sqrt(base_variance + variance),
    )
