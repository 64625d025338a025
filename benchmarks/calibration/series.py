"""Coverage of the interval for the mean of an autocorrelated series."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.signal import lfilter

from benchmarks.calibration import peers
from benchmarks.calibration.distributions import Distribution, generator
from benchmarks.calibration.tables import Table, percent
from levergate.stats import series_interval
from levergate.stats.arrays import Bools

_BURN_IN = 300
# Episodes, steps in each, and the correlation between consecutive steps.
_CASES = [(1, 1000, 0.9), (1, 200, 0.9), (1, 500, 0.98), (3, 500, 0.98), (10, 200, 0.9)]


def covered(episodes: int, steps: int, correlation: float, trials: int) -> Bools:
    rng = generator("series", episodes, steps, correlation)
    shocks = rng.standard_normal((trials, episodes, _BURN_IN + steps))
    intervals = map(series_interval, lfilter([1], [1, -correlation], shocks)[..., _BURN_IN:])
    return np.array([interval.low <= 0 <= interval.high for interval in intervals])


def tables(_: Mapping[str, Distribution], effort: float) -> Iterator[Table]:
    if peers.available("arch.bootstrap"):
        rows = [[*case, percent(covered(*case, round(300 * effort)))] for case in _CASES]
        yield Table("series", ["Episodes", "Steps each", "Correlation", "Coverage"], rows)
