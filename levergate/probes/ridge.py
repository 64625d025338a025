"""Ridge regression, cross-validated over whole episodes, from each fold's second moments."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from levergate.probes.arrays import Numbers, in_blocks
from levergate.probes.returns import Target
from levergate.stats.arrays import Floats, Indices

FOLDS = 4
# For each state, on features of unit variance.
_PENALTIES = 10.0 ** np.arange(-10, 4.5, 0.5)


@dataclass(frozen=True, eq=False)
class Decoder:
    weights: Floats
    intercept: float

    def __call__(self, features: Numbers, rows: Indices) -> Floats:
        products = [block @ self.weights for block in in_blocks(features, rows)]
        return np.concatenate(products) + self.intercept


@dataclass(frozen=True, eq=False)
class Fit:
    """`held_out` decodes each state without its episode. `decoder` is fitted on all of them.

    `in_sample_r2` has next to no penalty, so no linear decoder does better on these states.
    """

    held_out: Floats
    decoder: Decoder
    in_sample_r2: float


def fit(features: Numbers, target: Target, episode: Indices) -> Fit:
    """`episode` labels every row of `features`, and must hold `FOLDS` episodes or more."""
    # Each round starts a fold later, or episodes that cycle through four conditions would put each
    # condition in one fold, and no decoder would have seen what it is scored on.
    fold = (episode + episode // FOLDS)[target.rows] % FOLDS
    centre = np.append(features.mean(axis=0, dtype=float), target.values.mean())
    moments = np.array([_moments(features, target, fold == k, centre) for k in range(FOLDS)])
    # Equal variances keep the result independent of each feature's units.
    deviation = np.sqrt(np.diagonal(moments, axis1=1, axis2=2).sum(axis=0) / len(fold))
    usable = np.append(features.max(axis=0) > features.min(axis=0), [True, True]) & (deviation > 0)
    scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=usable)
    moments *= scale[:, None]
    moments *= scale

    def decoder(residual: Floats) -> Decoder:
        terms = -residual * scale / scale[-2]
        return Decoder(terms[:-2], float(terms[-1] - terms[:-1] @ centre))

    total = moments.sum(axis=0)
    penalties = _chosen_penalties(moments)
    held_out = np.empty(len(fold))
    for k, penalty in enumerate(penalties):
        decode = decoder(_solved(total - moments[k], penalty))
        held_out[fold == k] = decode(features, target.rows[fold == k])
    closest = _solved(total, _PENALTIES[0])
    in_sample = 1 - closest @ total @ closest / total[-2, -2]
    return Fit(held_out, decoder(_solved(total, float(np.median(penalties)))), float(in_sample))


def _moments(features: Numbers, target: Target, chosen: Numbers, centre: Floats) -> Floats:
    """The sum of the outer products of [features, target, 1]."""
    total = np.zeros((len(centre) + 1,) * 2)
    blocks = in_blocks(features, target.rows[chosen]), in_blocks(target.values[chosen])
    for block, values in zip(*blocks, strict=True):
        joined = np.column_stack([block, values, np.ones(len(block))])
        joined[:, :-1] -= centre
        total += joined.T @ joined
    return total


def _chosen_penalties(moments: Floats) -> Floats:
    """Each fold's penalty, by cross-validation among the other folds alone."""
    errors = np.zeros((FOLDS, len(_PENALTIES)))
    for pair in combinations(range(FOLDS), 2):
        mean, covariance = _centred(np.delete(moments, pair, axis=0).sum(axis=0))
        spectrum, basis = np.linalg.eigh(covariance[:-1, :-1])
        shrunk = (covariance[-1, :-1] @ basis)[:, None] / (spectrum.clip(0)[:, None] + _PENALTIES)
        residuals = _residuals(basis @ shrunk, mean)
        for tested, validating in (pair, pair[::-1]):
            errors[tested] += np.sum(residuals * (moments[validating] @ residuals), axis=0)
    return np.asarray(_PENALTIES[errors.argmin(axis=1)])


def _solved(moments: Floats, penalty: float) -> Floats:
    mean, covariance = _centred(moments)
    penalised = covariance[:-1, :-1] + penalty * np.eye(len(mean) - 1)
    return _residuals(np.linalg.solve(penalised, covariance[:-1, -1:]), mean)[:, 0]


def _centred(moments: Numbers) -> tuple[Floats, Floats]:
    mean = moments[-1, :-1] / moments[-1, -1]
    return mean, moments[:-1, :-1] / moments[-1, -1] - np.outer(mean, mean)


def _residuals(weights: Numbers, mean: Floats) -> Floats:
    """For each column of `weights`, the vector that maps [features, target, 1] to the error."""
    return np.vstack([-weights, np.ones(weights.shape[1]), mean[:-1] @ weights - mean[-1]])
