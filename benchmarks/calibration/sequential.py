"""False passes with planned looks."""

from collections.abc import Iterator, Mapping, Sequence

from benchmarks.calibration.distributions import Distribution, generator, suites
from benchmarks.calibration.tables import FalsePasses, Table
from levergate.stats.arrays import Floats, Indices
from levergate.stats.interval import Interval
from levergate.stats.one_task import task_interval
from levergate.stats.power import Outcomes, follow_looks
from levergate.stats.several_tasks import overall_interval

_DESIGNS = {
    "5, 10": ((5, 10), 1),
    "5, 10, 15, 20": ((5, 10, 15, 20), 1),
    "3, 10": ((3, 10), 1),
    "3, 4, …, 10": (tuple(range(3, 11)), 1),
    "4 tasks: 5, 10": ((5, 10), 4),
    "4 tasks: 5, 10, 15, 20": ((5, 10, 15, 20), 4),
}


def run_looks(
    baseline: Sequence[Floats], candidate: Sequence[Floats], looks: Sequence[int], margin: float
) -> Outcomes:
    """Each arm is one [trial, seed] array a task, with every seed that the last look needs."""

    def intervals_at(trials: Indices, seeds: int, alpha: float) -> list[Interval]:
        base, scores = ([task[trials, :seeds] for task in arm] for arm in (baseline, candidate))
        if len(base) == 1:
            return [task_interval(base[0], scores[0], alpha)]
        return [overall_interval(base, scores, alpha)]

    return follow_looks(intervals_at, looks, margin, len(baseline[0]))


def identical_arms(
    name: str, suite: Sequence[Distribution], looks: Sequence[int], trials: int
) -> FalsePasses:
    """A margin of zero is the worst case: it stops at any gain and abandons least."""
    rng = generator("looks", name, looks, len(suite))
    baseline, candidate = ([draw(rng, (trials, looks[-1])) for draw in suite] for _ in range(2))
    return FalsePasses.among(run_looks(baseline, candidate, looks, margin=0.0).won)


def tables(distributions: Mapping[str, Distribution], effort: float) -> Iterator[Table]:
    rows = [
        [
            name,
            *(
                identical_arms(
                    name, suite[:tasks], looks, round((2500 if tasks == 1 else 1500) * effort)
                )
                if tasks > 1 or name in distributions
                else ""
                for looks, tasks in _DESIGNS.values()
            ),
        ]
        for name, suite in suites(distributions).items()
    ]
    yield Table("looks", ["Scores", *_DESIGNS], rows, gated=True)
