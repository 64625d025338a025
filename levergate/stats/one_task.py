"""The interval for a difference of means on one task."""

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from levergate.stats.arrays import ROUNDING, Floats
from levergate.stats.interval import ALPHA, MIN_SEEDS, Interval
from levergate.stats.resampling import DRAWS, batches, resampled_differences


def task_interval(
    baseline: Floats, candidate: Floats, alpha: float = ALPHA, method: str = "guarded"
) -> Interval:
    """Scores are [trial, seed]; each row is a comparison of its own."""
    m, n = baseline.shape[1], candidate.shape[1]
    unit = np.maximum(np.abs(baseline).max(axis=1), np.abs(candidate).max(axis=1))
    unit = np.where(unit > 0, unit, 1.0)
    baseline, candidate = (np.sort(arm, axis=1) / unit[:, None] for arm in (baseline, candidate))
    if min(m, n) < MIN_SEEDS:
        return Interval.absent(candidate.mean(axis=1) - baseline.mean(axis=1)).scaled(unit)
    estimate = _guarded if method == "guarded" else _percentile
    # Constant arms divide zero by zero; the exact test replaces those rows.
    with np.errstate(divide="ignore", invalid="ignore"):
        interval = Interval.joined(
            [estimate(baseline[rows], candidate[rows], alpha) for rows in batches(len(unit), DRAWS)]
        )
    constant = np.maximum(np.ptp(baseline, axis=1), np.ptp(candidate, axis=1)) < ROUNDING
    return interval.exact_where(constant, m, n, alpha).scaled(unit)


def _guarded(baseline: Floats, candidate: Floats, alpha: float) -> Interval:
    """The widest of Welch's, Student's and the expanded percentile interval (Hesterberg 2015).

    Welch's covers unequal variances, Student's a small arm that looks tight by chance, and the
    bootstrap skew.
    """
    m, n = baseline.shape[1], candidate.shape[1]
    difference = candidate.mean(axis=1) - baseline.mean(axis=1)
    base_variance, variance = baseline.var(axis=1, ddof=1), candidate.var(axis=1, ddof=1)

    welch = np.sqrt(base_variance / m + variance / n)
    freedom = welch**4 / ((base_variance / m) ** 2 / (m - 1) + (variance / n) ** 2 / (n - 1))
    critical = -stdtrit(freedom, alpha)
    pooled_variance = ((m - 1) * base_variance + (n - 1) * variance) / (m + n - 2)
    student = np.sqrt(pooled_variance * (1 / m + 1 / n))
    half_width = np.maximum(critical * welch, -stdtrit(m + n - 2, alpha) * student)

    expansion = welch / np.sqrt(baseline.var(axis=1) / m + candidate.var(axis=1) / n)
    tail = ndtr(-critical * expansion)
    resamples, odds = resampled_differences(baseline, candidate)
    low = _lower_of(difference - half_width, resamples, odds, tail)
    high = -_lower_of(-difference - half_width, -resamples, odds, tail)

    p_value = np.maximum.reduce(
        [
            stdtr(freedom, -difference / welch),
            stdtr(m + n - 2, -difference / student),
            stdtr(freedom, ndtri(_chance_of_no_gain(resamples, odds)) / expansion),
        ]
    )
    return Interval.bounded(difference, low, high, p_value, _spread(baseline, candidate))


def _percentile(baseline: Floats, candidate: Floats, alpha: float) -> Interval:
    resamples, odds = resampled_differences(baseline, candidate)
    tail = np.full(len(resamples), alpha)
    return Interval.bounded(
        candidate.mean(axis=1) - baseline.mean(axis=1),
        _quantile(resamples, odds, tail),
        -_quantile(-resamples, odds, tail),
        _chance_of_no_gain(resamples, odds),
        _spread(baseline, candidate),
    )


def _spread(baseline: Floats, candidate: Floats) -> Floats:
    spread: Floats = np.sqrt(baseline.var(axis=1, ddof=1) + candidate.var(axis=1, ddof=1))
    return spread


def _chance_of_no_gain(resamples: Floats, odds: Floats) -> Floats:
    return np.minimum((resamples < ROUNDING) @ odds, 1.0)


def _lower_of(bound: Floats, resamples: Floats, odds: Floats, tail: Floats) -> Floats:
    """min(bound, the `tail` quantile). Sorting is the whole cost, and few rows need it."""
    mass = (resamples < bound[:, None]) @ odds
    beyond = (mass >= tail) & (mass > 0)
    bound[beyond] = _quantile(resamples[beyond], odds, tail[beyond])
    return bound


def _quantile(resamples: Floats, odds: Floats, tail: Floats) -> Floats:
    order = np.argsort(resamples, axis=1)
    rank = (np.cumsum(odds[order], axis=1) < tail[:, None] * (1 - ROUNDING)).sum(axis=1)
    rows = np.arange(len(resamples))
    quantile: Floats = resamples[rows, order[rows, rank]]
    return quantile
