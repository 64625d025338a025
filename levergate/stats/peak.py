"""The cross-fitted peak: one part of the data picks the best evaluation, another scores it.

A plain maximum keeps its own luck, so it favours the arm that is noisier or evaluated more often.
"""

import numpy as np

from levergate.stats.arrays import ROUNDING, Floats


def cross_fitted_peak(returns: Floats, episodes: int, window: int = 1) -> float:
    """`returns` is [evaluation, episode]; `window` evaluations at a time are averaged first.

    `episodes` is the fewest that any run of the task has. No run picks on more, or the arm with
    more would pick better.
    """
    if window > 1:
        starts = np.unique(np.arange(len(returns) - window, -window, -window).clip(0))
        sizes = np.diff(starts, append=len(returns))
        returns = np.add.reduceat(returns, starts, axis=0) / sizes[:, None]
    if len(returns) == 1:
        return float(returns.mean())
    if episodes == 1:
        return _across_evaluations(returns)
    halves = (slice(0, episodes // 2), slice(episodes // 2, episodes))
    folds = [
        _score_of_best(returns[:, half].mean(axis=1), np.delete(returns, half, axis=1).mean(axis=1))
        for half in halves
    ]
    return sum(folds) / 2


def _across_evaluations(returns: Floats) -> float:
    """Pick among odd evaluations and score on the even ones next to the pick; then swap."""
    means = returns.mean(axis=1)
    padded = np.concatenate([means[1:2], means, means[-2:-1]])
    neighbours = (padded[:-2] + padded[2:]) / 2
    return sum(_score_of_best(means[first::2], neighbours[first::2]) for first in (0, 1)) / 2


def _score_of_best(picks: Floats, scores: Floats) -> float:
    """Ties share the pick, or rounding in a change of units would move it."""
    return float(scores[picks >= picks.max() - ROUNDING * np.abs(picks).max()].mean())
