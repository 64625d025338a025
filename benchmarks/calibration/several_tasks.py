"""The overall interval: several tasks and a fixed number of seeds."""

from collections.abc import Iterator, Mapping, Sequence

from benchmarks.calibration import peers
from benchmarks.calibration.distributions import (
    Distribution,
    generator,
    standard_deviation,
    suites,
)
from benchmarks.calibration.tables import Table, false_passes, percent
from levergate.stats.arrays import Floats
from levergate.stats.several_tasks import overall_interval

# Seeds on each task, in the baseline and in the candidate.
DESIGNS = {
    **{f"4 × {seeds}": ([seeds] * 4, [seeds] * 4) for seeds in (3, 5, 10, 20)},
    "2 × 10": ([10] * 2, [10] * 2),
    "26 × 5": ([5] * 26, [5] * 26),
    "4 × 20 v 3": ([20] * 4, [3] * 4),
    "crossed": ([20, 3], [3, 20]),
    "ragged": ([20, 3, 11, 5], [5, 20, 3, 11]),
}
_PEER_DESIGNS = list(DESIGNS)[:4]


def arms(
    name: str, suite: Sequence[Distribution], design: str, trials: int, gain: float = 0.0
) -> tuple[list[Floats], list[Floats]]:
    """`gain` is in each task's own standard deviations."""
    rng = generator("several tasks", name, design, gain)
    lifts = [gain * standard_deviation(draw) for draw in suite]
    baseline, candidate = (
        [suite[task % len(suite)](rng, (trials, seeds)) for task, seeds in enumerate(counts)]
        for counts in DESIGNS[design]
    )
    return baseline, [scores + lifts[task % len(suite)] for task, scores in enumerate(candidate)]


def tables(distributions: Mapping[str, Distribution], effort: float) -> Iterator[Table]:
    all_suites = suites(distributions)
    passes, power = [], []
    for name, suite in all_suites.items():
        passes.append([name])
        power.append([name])
        for design, (base_counts, counts) in DESIGNS.items():
            null = overall_interval(*arms(name, suite, design, round(1500 * effort)))
            passes[-1].append(false_passes(null.direction, base_counts == counts))
            gained = overall_interval(*arms(name, suite, design, round(200 * effort), gain=1))
            power[-1].append(percent(gained.direction > 0))
    yield Table("several tasks", ["Scores", *DESIGNS], passes, gated=True)
    yield Table("several tasks, power", ["Scores", *DESIGNS], power)

    methods = {"percentile": lambda *both: overall_interval(*both, method="percentile").direction}
    if peers.available("rliable.library"):
        methods["rliable"] = peers.rliable_direction
    rows = []
    for name in ("normal", "skewed", "bimodal"):
        drawn = [arms(name, all_suites[name], one, round(600 * effort)) for one in _PEER_DESIGNS]
        for method, direction in methods.items():
            cells = (false_passes(direction(*both), symmetric=True) for both in drawn)
            rows.append([f"{name}, {method}", *cells])
    yield Table("several tasks, peers", ["Scores and method", *_PEER_DESIGNS], rows)
