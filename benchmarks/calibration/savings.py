"""The seeds that planned looks save, on normal scores with a margin of one standard deviation."""

from collections.abc import Iterator, Mapping

import numpy as np

from benchmarks.calibration import peers
from benchmarks.calibration.distributions import Distribution, generator
from benchmarks.calibration.sequential import run_looks
from benchmarks.calibration.tables import FalsePasses, Table, false_passes, percent
from levergate.stats import holm
from levergate.stats.arrays import Floats
from levergate.stats.one_task import task_interval
from levergate.stats.power import Outcomes

LOOKS = (5, 10, 15, 20)
LEVERS = 16
_LONGER = (6, 12, 18, 24)
_FIXED_SEEDS = (14, 16, 18, 20)
# Label, one-sided level, early-accept β and trials. AdaStop runs above its level, hence the second.
_ADASTOP = [
    ("AdaStop", 0.025, 0.0, 500),
    ("AdaStop at a level of 1.25%", 0.0125, 0.0, 500),
    ("AdaStop, early accept β = 0.2", 0.025, 0.2, 100),
]


def normal_arms(trials: int, gain: float, seeds: int = LOOKS[-1]) -> tuple[Floats, Floats]:
    baseline, candidate = generator("savings", gain).standard_normal((2, trials, seeds))
    return baseline, candidate + gain


def planned(baseline: Floats, candidate: Floats, margin: float = 1.0) -> Outcomes:
    return run_looks([baseline], [candidate], LOOKS, margin)


def null_ledgers(ledgers: int, margin: float = 1.0) -> Outcomes:
    """`LEVERS` consecutive trials share a baseline."""
    rng = generator("ledger")
    baseline = np.repeat(rng.standard_normal((ledgers, LOOKS[-1])), LEVERS, axis=0)
    return planned(baseline, rng.standard_normal(baseline.shape), margin)


def ledger_runs(outcomes: Outcomes) -> float:
    """The shared baseline runs as many seeds as the longest-lived lever needs."""
    seeds = outcomes.seeds.reshape(-1, LEVERS)
    return float((seeds.sum(axis=1) + seeds.max(axis=1)).mean())


def fixed_seeds_for(power: float, baseline: Floats, candidate: Floats) -> float:
    """Interpolated, so that rounding up to whole seeds does not flatter the looks."""
    powers = [
        (task_interval(baseline[:, :seeds], candidate[:, :seeds]).direction > 0).mean()
        for seeds in _FIXED_SEEDS
    ]
    return float(np.interp(power, powers, _FIXED_SEEDS))


def _looks_row(looks: tuple[int, ...], on_null: Outcomes, on_gain: Outcomes) -> list[object]:
    return [
        f"Looks at {', '.join(map(str, looks))}",
        FalsePasses.among(on_null.gained),
        percent(on_gain.gained),
        f"{on_null.seeds.mean():.1f}",
        f"{on_gain.seeds.mean():.1f}",
    ]


def tables(_: Mapping[str, Distribution], effort: float) -> Iterator[Table]:
    null, gain = (normal_arms(round(8000 * effort), gain) for gain in (0.0, 1.0))
    on_null, on_gain = planned(*null), planned(*gain)
    fixed = fixed_seeds_for(on_gain.gained.mean(), *gain)
    fixed_null = task_interval(*(arm[:, : round(fixed)] for arm in null))
    rows = [
        _looks_row(LOOKS, on_null, on_gain),
        [
            "Fixed size of equal power",
            false_passes(fixed_null.direction, symmetric=True),
            percent(on_gain.gained),
            f"{fixed:.1f}",
            f"{fixed:.1f}",
        ],
    ]
    longer_null, longer_gain = (
        run_looks(
            *([arm] for arm in normal_arms(round(3000 * effort), gain, _LONGER[-1])), _LONGER, 1.0
        )
        for gain in (0.0, 1.0)
    )
    rows.append(_looks_row(_LONGER, longer_null, longer_gain))
    if peers.available("adastop"):
        for label, *settings, trials in _ADASTOP:
            (null_direction, null_seeds), (direction, seeds) = (
                peers.adastop(*(arm[: round(trials * effort)] for arm in arms), LOOKS[0], *settings)
                for arms in (null, gain)
            )
            passes = false_passes(null_direction, symmetric=True)
            used = (f"{null_seeds.mean():.1f}", f"{seeds.mean():.1f}")
            rows.append([label, passes, percent(direction > 0), *used])
    header = ["Design", "False pass", "Power", "Seeds, null lever", "Seeds, real gain"]
    yield Table("seeds", header, rows)

    runs = ledger_runs(null_ledgers(round(1000 * effort)))
    designs = {
        "Planned looks, shared baseline": runs,
        "Fixed size, shared baseline": (LEVERS + 1) * fixed,
        "Fixed size, a baseline for each lever": 2 * LEVERS * fixed,
    }
    costs = [[design, f"{cost:.0f}", f"{cost / runs:.2f}×"] for design, cost in designs.items()]
    yield Table("ledger", ["Design", "Runs", "Relative"], costs)

    outcomes = null_ledgers(round(1000 * effort), margin=0.0)
    survives = np.array([holm(row.tolist()) for row in outcomes.p_value.reshape(-1, LEVERS)])
    won = outcomes.won.reshape(-1, LEVERS)
    rates = [
        ["Without correction", f"{100 * won.any(axis=1).mean():.1f}"],
        ["Surviving Holm", FalsePasses.among((won & survives).any(axis=1))],
    ]
    yield Table("holm", ["Wins", "Ledgers with a false win"], rates, gated=True)
