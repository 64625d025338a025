"""Exact tests for outcomes that a seed either has or lacks: solved, diverged."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy

from levergate.stats.arrays import Floats, Indices


@dataclass(frozen=True)
class Solved:
    """Seeds that solved a task, of those run. `p_value` is Fisher's, one-sided for a gain."""

    baseline: int
    n_baseline: int
    candidate: int
    n_candidate: int
    p_value: float
    verdict: str


def judge_solved(baseline: int, m: int, candidate: int, n: int, alpha: float) -> Solved:
    p_value = excess_p_value([(baseline, m, candidate, n)])
    if p_value <= alpha:
        verdict = "win"
    elif excess_p_value([(candidate, n, baseline, m)]) <= alpha:
        verdict = "harmful"
    else:
        verdict = "inconclusive"
    return Solved(baseline, m, candidate, n, p_value, verdict)


def excess_p_value(tables: Iterable[tuple[int, int, int, int]]) -> float:
    """The chance of this many candidate hits or more, given each task's total.

    A table is (baseline hits, baseline seeds, candidate hits, candidate seeds). One table gives
    Fisher's exact test; several give its stratified form, which ragged counts cannot mislead.
    """
    chances, observed = np.ones(1), 0
    for baseline, m, candidate, n in tables:
        total = baseline + candidate
        possible = np.arange(max(0, total - m), min(n, total) + 1)
        ways = _log_choose(n, possible) + _log_choose(m, total - possible)
        chances = np.convolve(chances, np.exp(ways - _log_choose(m + n, total)))
        observed += candidate - int(possible[0])
    return min(1.0, float(chances[observed:].sum()))


def _log_choose(count: int, chosen: int | Indices) -> Floats:
    ways: Floats = (
        scipy.special.gammaln(count + 1)
        - scipy.special.gammaln(chosen + 1)
        - scipy.special.gammaln(count - chosen + 1)
    )
    return ways
