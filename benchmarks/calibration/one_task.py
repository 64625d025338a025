"""One task and a fixed number of seeds."""

from collections.abc import Iterator, Mapping

from benchmarks.calibration.distributions import Distribution, generator, standard_deviation
from benchmarks.calibration.tables import Table, false_passes, percent
from levergate.stats.interval import Interval
from levergate.stats.one_task import task_interval

DESIGNS = [(3, 3), (5, 5), (10, 10), (20, 20), (20, 3), (20, 5)]


def identical_arms(
    name: str, draw: Distribution, design: tuple[int, int], trials: int, **options: str
) -> Interval:
    rng = generator("one task", name, design)
    return task_interval(*(draw(rng, (trials, seeds)) for seeds in design), **options)


def tables(distributions: Mapping[str, Distribution], effort: float) -> Iterator[Table]:
    header = ["Scores", *(str(m) if m == n else f"{m} v {n}" for m, n in DESIGNS)]
    ours, usual, power = [], [], []
    for name, draw in distributions.items():
        default = [identical_arms(name, draw, one, round(4000 * effort)) for one in DESIGNS]
        percentile = [
            identical_arms(name, draw, one, round(1000 * effort), method="percentile")
            for one in DESIGNS
        ]
        for rows, intervals in ((ours, default), (usual, percentile)):
            cells = zip(intervals, DESIGNS, strict=True)
            rows.append([name, *(false_passes(one.direction, m == n) for one, (m, n) in cells)])
        power.append([name, *(_power(one, standard_deviation(draw)) for one in default)])
        if name == "normal":
            cells = (_power(one, standard_deviation(draw)) for one in percentile)
            percentile_power = ["normal, percentile bootstrap", *cells]
    yield Table("one task", header, ours, gated=True)
    yield Table("one task, percentile", header, usual)
    yield Table("one task, power", header, [*power, percentile_power])


def _power(interval: Interval, deviation: float) -> str:
    """Adding a gain to every candidate score moves the interval by exactly that much."""
    return " / ".join(percent(interval.shifted(gain * deviation).direction > 0) for gain in (1, 2))
