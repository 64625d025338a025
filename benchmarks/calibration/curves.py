"""Peak, final and area, when two arms learn alike but are evaluated differently."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.calibration.distributions import Distribution, generator
from benchmarks.calibration.tables import Table, false_passes, percent
from levergate.stats import Curve
from levergate.stats.arrays import Floats
from levergate.stats.interval import Interval
from levergate.stats.measures import measure_runs
from levergate.stats.one_task import task_interval
from levergate.stats.peak import peak_scores
from levergate.stats.schedule import on_common_grid

BUDGET = 100_000
_SEEDS = (5, 20)
_POOL = 300
_PEAKS = ("Peak", "Peak from means", "Cross-fitted alone", "Plain maximum")
SHAPES = {
    "levels off": lambda progress: 1 - np.exp(-6 * progress),
    "collapses": lambda progress: np.sin(2.6 * progress),
}


@dataclass(frozen=True)
class Evaluation:
    """`noise` is one episode's standard deviation; seeds differ by 60 around a best of 600."""

    evaluations: int = 10
    episodes: int = 8
    noise: float = 100.0


_USUAL = Evaluation()
SCENARIOS = {
    "same": (_USUAL, _USUAL),
    "3 v 8 episodes": (_USUAL, replace(_USUAL, episodes=3)),
    "half the noise": (replace(_USUAL, noise=200.0), _USUAL),
    "40 v 10 evaluations": (_USUAL, replace(_USUAL, evaluations=40)),
}


def _returns(
    shape: str, scenario: str, size: tuple[int, ...], antithetic: bool = False
) -> Iterator[tuple[str, Floats, Floats]]:
    """Each arm's name, steps and returns [*size, evaluation, episode]."""
    rng = generator("curves", shape, scenario, size)
    for arm, setting in zip(("baseline", "candidate"), SCENARIOS[scenario], strict=True):
        steps = np.linspace(0, BUDGET, setting.evaluations + 1)[1:]
        curve = SHAPES[shape](steps / BUDGET)[:, None]
        chance = rng.normal(0, 60, (*size, 1, 1)) * curve
        chance = chance + rng.normal(0, setting.noise, (*size, len(steps), setting.episodes))
        yield arm, steps, 600 * curve + (np.vstack([chance, -chance]) if antithetic else chance)


def peak_intervals(
    shape: str, scenario: str, seeds: int, trials: int, gain: float = 0.0
) -> dict[str, Interval]:
    """Our peak from episodes and from means, then the two simpler peaks that it improves on."""
    runs, maxima = {}, []
    for arm, steps, returns in _returns(shape, scenario, (seeds, trials)):
        returns = returns + gain * (arm == "candidate")
        # The trials ride along between the evaluation and the episode axis.
        runs[arm] = [
            Curve(str(seed), steps, run.swapaxes(0, 1)) for seed, run in enumerate(returns)
        ]
        maxima.append(returns.mean(axis=-1).max(axis=-1).T)
    matched = {
        arm: np.array([run.returns.swapaxes(0, 1) for run in own])
        for arm, own in on_common_grid(runs).items()
    }
    means = {arm: returns.mean(axis=-1, keepdims=True) for arm, returns in matched.items()}
    (cross_fitted, handicapped), (from_means, handicapped_means) = (
        [task_interval(*(arm.T for arm in scores.values())) for scores in peak_scores(both)]
        for both in ({arm: list(own) for arm, own in one.items()} for one in (matched, means))
    )
    tops = [returns.max(axis=(-2, -1)).mean(axis=0) for returns in means.values()]
    return {
        "Peak": cross_fitted.covering(handicapped),
        "Peak from means": from_means.covering(handicapped_means).reaching(tops[1] - tops[0]),
        "Cross-fitted alone": cross_fitted,
        "Plain maximum": task_interval(*maxima),
    }


def mean_intervals(shape: str, scenario: str, seeds: int, trials: int) -> dict[str, Interval]:
    """Final and area score each run on its own, so the trials can draw on one pool of runs.

    The pool is antithetic: otherwise its own luck would be shared by every trial.
    """
    pools = {
        arm: [Curve(str(seed), steps, run) for seed, run in enumerate(returns)]
        for arm, steps, returns in _returns(shape, scenario, (_POOL,), antithetic=True)
    }
    measures = measure_runs(pools, BUDGET)
    rng = generator("pool", shape, scenario)
    return {
        name.title(): task_interval(
            *(rng.choice(pool, (trials, seeds)) for pool in measures[name].scores.values())
        )
        for name in ("final", "area")
    }


def tables(_: Mapping[str, Distribution], effort: float) -> Iterator[Table]:
    trials = round(1500 * effort)
    ours, simpler = [], []
    for shape in SHAPES:
        for scenario in SCENARIOS:
            by_seeds = {seeds: peak_intervals(shape, scenario, seeds, trials) for seeds in _SEEDS}
            intervals = {
                f"{name}, {seeds}": by_seeds[seeds][name] for name in _PEAKS for seeds in _SEEDS
            } | {
                f"{name}, {_SEEDS[-1]}": interval
                for name, interval in mean_intervals(shape, scenario, _SEEDS[-1], trials).items()
            }
            cells = {
                column: false_passes(interval.direction, symmetric=scenario == "same")
                for column, interval in intervals.items()
            }
            rival = {
                column: cells.pop(column) for column in list(cells) if column.startswith(_PEAKS[2:])
            }
            ours.append([f"{shape}, {scenario}", *cells.values()])
            simpler.append([f"{shape}, {scenario}", *rival.values()])
    yield Table("curves", ["Curves", *cells], ours, gated=True)
    yield Table("curves, simpler peaks", ["Curves", *rival], simpler)

    rows = []
    for scenario in ("same", "half the noise"):
        gained = peak_intervals("levels off", scenario, _SEEDS[0], trials, gain=120)
        rows.append([scenario, *(percent(gained[name].direction > 0) for name in _PEAKS)])
    yield Table("curves, power", ["Candidate", *_PEAKS], rows)
