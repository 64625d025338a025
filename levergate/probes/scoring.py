"""R² on held-out episodes, with its interval."""

import math
from dataclasses import dataclass

import numpy as np

from levergate.probes import ridge
from levergate.probes.arrays import Numbers
from levergate.probes.episodes import Episodes
from levergate.probes.jackknife import jackknife_half_width
from levergate.probes.results import Score
from levergate.probes.returns import Target
from levergate.stats.arrays import Floats

# Shares of a variance below this are rounding.
_LEAST = 1e-12


@dataclass(frozen=True, eq=False)
class Decoding:
    target: Target
    fit: ridge.Fit
    score: Score


def decode(features: Numbers, target: Target | None, episodes: Episodes) -> Decoding | None:
    if target is None or len(episodes) < ridge.FOLDS:
        return None
    fit = ridge.fit(features, target, episodes.episode)
    return Decoding(target, fit, score(fit.held_out, target, episodes))


def score_of(decoding: Decoding | None) -> Score | None:
    return None if decoding is None else decoding.score


def score(decoded: Floats, target: Target, episodes: Episodes) -> Score:
    """The interval is built on log(1 - R²), which is far closer to normal than R² is."""
    spread = target.values.std()
    centred = (target.values - target.values.mean()) / spread
    errors = np.clip((decoded - target.values) / spread, -1e50, 1e50)
    terms = (np.ones(len(centred)), centred, centred**2, errors**2)
    sums = np.array([np.bincount(episodes.episode[target.rows], term) for term in terms])
    count, first, second, error = sums.sum(axis=1, keepdims=True) - sums
    without_each = (error + _LEAST * count) / (second - first**2 / count + _LEAST * count)
    factor = math.exp(min(jackknife_half_width(np.log(without_each.clip(_LEAST))), 30))
    unexplained = float(np.mean(errors**2))
    return Score(1 - unexplained, 1 - unexplained * factor, 1 - unexplained / factor)
