"""The cross-fitted peak: one part of the data picks the best evaluation, another scores it.

A plain maximum keeps its own luck, so it favours the arm that is noisier or evaluated more often.
Cross-fitting leaves a smaller bias the other way, because the calmer arm picks better. So each run
also gets a handicapped peak, picked as if through the noisier arm's noise, and the interval for a
difference of peaks covers both.

Returns are [..., evaluation, episode]; leading axes hold separate simulated experiments.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from levergate.stats.arrays import ROUNDING, Floats

Scores = dict[str, Floats]


def peak_scores(arms: Mapping[str, Sequence[Floats]]) -> tuple[Scores, Scores]:
    """Each arm's cross-fitted peaks and its handicapped peaks, [run, ...]."""
    # No run picks on more episodes than the fewest that any has, or it would pick better.
    episodes = min((run.shape[-1] for runs in arms.values() for run in runs), default=1)
    noise = {
        arm: np.mean([_noise_variance(run, episodes) for run in runs] or [np.zeros(())], axis=0)
        for arm, runs in arms.items()
    }
    most = np.max(list(noise.values()), axis=0)
    peaks: Scores = {}
    handicapped: Scores = {}
    for arm, runs in arms.items():
        folds = [_folds(run, episodes) for run in runs]
        for scores, added in ((peaks, np.zeros_like(most)), (handicapped, most - noise[arm])):
            scores[arm] = np.array([_peak(pair, added) for pair in folds])
    return peaks, handicapped


def averaged(returns: Floats, window: int) -> Floats:
    """Means of `window` consecutive evaluations, counted back from the last."""
    if window == 1:
        return returns
    starts = np.arange(len(returns) - window, -window, -window)[::-1].clip(0)
    sizes = np.diff(starts, append=len(returns))
    means: Floats = np.add.reduceat(returns, starts, axis=0) / sizes[:, None]
    return means


def _folds(returns: Floats, episodes: int) -> list[tuple[Floats, Floats]]:
    """Pairs of values to pick by and values to score by, [..., evaluation] each."""
    means = returns.mean(axis=-1)
    if means.shape[-1] == 1:
        return [(means, means)]
    if episodes == 1:
        neighbours = _neighbours(means)
        return [(means[..., first::2], neighbours[..., first::2]) for first in (0, 1)]
    return [
        (returns[..., half].mean(axis=-1), np.delete(returns, half, axis=-1).mean(axis=-1))
        for half in (slice(0, episodes // 2), slice(episodes // 2, episodes))
    ]


def _neighbours(means: Floats) -> Floats:
    padded = np.concatenate([means[..., 1:2], means, means[..., -2:-1]], axis=-1)
    return (padded[..., :-2] + padded[..., 2:]) / 2


def _noise_variance(returns: Floats, episodes: int) -> Floats:
    """Of a value that picks. From means it includes curvature, which cancels between like arms."""
    if episodes > 1:
        return np.asarray(returns.var(axis=-1, ddof=1).mean(axis=-1) / (episodes // 2))
    means = returns.mean(axis=-1)
    if means.shape[-1] < 3:
        return np.zeros(means.shape[:-1])
    # An evaluation less the mean of two others has 1.5 times the variance of one.
    return np.asarray(((means - _neighbours(means))[..., 1:-1] ** 2).mean(axis=-1) / 1.5)


def _peak(folds: Sequence[tuple[Floats, Floats]], added_variance: Floats) -> Floats:
    """A softmax is the expected pick under added Gumbel noise, so no random draw is needed."""
    total = np.zeros_like(added_variance)
    for picks, scores in folds:
        shortfall = picks.max(axis=-1, keepdims=True) - picks
        # Ties share the pick, or rounding in a change of units would move it.
        tied = shortfall <= ROUNDING * np.abs(picks).max(axis=-1, keepdims=True)
        temperature = np.sqrt(6 * added_variance)[..., None] / np.pi
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            weights = np.where(tied, 1.0, np.exp(-shortfall / temperature))
        total = total + (weights * scores).sum(axis=-1) / weights.sum(axis=-1)
    return total / len(folds)
