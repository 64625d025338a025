"""Wrong verdicts between arms that are not identical, where no rate is promised."""

from collections.abc import Iterator, Mapping

import numpy as np

from benchmarks.calibration.distributions import Distribution, generator
from benchmarks.calibration.tables import FalsePasses, Table
from levergate.stats import Ratio, compare
from levergate.stats.one_task import task_interval

_SEEDS = (3, 5, 10, 20)
# Each has the mean of the baseline, which is 500 ± 20.
_CANDIDATES: dict[str, Distribution] = {
    "five times the spread": lambda rng, shape: rng.normal(500, 100, shape),
    "fails on 30% of seeds": lambda rng, shape: rng.normal(
        rng.choice([150, 650], shape, p=[0.3, 0.7]), 20
    ),
}
_MARGINS = {"10%": (0.10, 1.1), "Ratio(3)": (Ratio(3), 3.0)}


def tables(_: Mapping[str, Distribution], effort: float) -> Iterator[Table]:
    rng = generator("limits")
    rows = []
    for name, draw in _CANDIDATES.items():
        shapes = [(round(3000 * effort), seeds) for seeds in _SEEDS]
        intervals = [task_interval(rng.normal(500, 20, one), draw(rng, one)) for one in shapes]
        passes = (FalsePasses.among(interval.direction > 0) for interval in intervals)
        rows.append([f"False pass: same mean, {name}", *passes])
    for name, (margin, times) in _MARGINS.items():
        cells = []
        for seeds in _SEEDS:
            trials = rng.normal([[500], [500 * times]], 100, (round(1500 * effort), 2, seeds))
            nulls = [compare(*arms, margin=margin).verdict == "null" for arms in trials]
            cells.append(FalsePasses.among(np.array(nulls)))
        rows.append([f"False null: a true gain of exactly the margin, {name}", *cells])
    yield Table("limits", ["Error", *map(str, _SEEDS)], rows)
