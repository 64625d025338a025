"""How often the probes pass, and their intervals cover, on latents with a known answer.

Exits 1 if C2a or C2b passes more than 5% of the structureless inputs of one kind.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.calibration.distributions import generator
from benchmarks.calibration.latents import STRUCTURELESS, gait, rooms, structureless
from benchmarks.calibration.tables import Table, percent
from levergate.probes import Criterion, Rollouts, probe

Maker = Callable[[np.random.Generator], Rollouts]

LEVEL = 0.05
# Each input's maker, and its number of trials.
CALIBRATED: dict[str, tuple[Maker, int]] = {
    name: (partial(structureless, correlation=correlation), 200)
    for name, correlation in STRUCTURELESS.items()
}
PLANTED: dict[str, tuple[Maker, int]] = {
    "8 clusters that set the reward": (rooms, 60),
    "8 poses of a gait": (gait, 60),
    "4 clusters that set the reward": (partial(rooms, count=4), 20),
    "2 clusters that set the reward": (partial(rooms, count=2), 20),
    **{
        f"autoregressive, {width}-dimensional": (
            partial(structureless, correlation=0.95, dimensions=width),
            20,
        )
        for width in (1, 2, 4, 8)
    },
}


def results(name: str, make: Maker, trials: int) -> list[Criterion]:
    return [probe(make(generator("probes", name, trial))) for trial in range(trials)]


def outcomes(name: str, found: Sequence[Criterion]) -> list[object]:
    shares = [
        np.mean([getattr(each, part).passed is outcome for each in found])
        for part in ("c2a", "c2b")
        for outcome in (True, None)
    ]
    return [name, len(found), *(f"{100 * share:.1f}" for share in shares)]


def coverage(found: Sequence[Any], figure: str) -> str:
    """The truth is the figure's mean over all the trials."""
    bounded = [each for each in found if each.low is not None]
    truth = np.mean([getattr(each, figure) for each in bounded])
    return percent(np.array([each.low <= truth <= each.high for each in bounded]))


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.calibration.probes", description=__doc__
    )
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies every trial count")
    parser.add_argument("--write", type=Path, metavar="PAGE", help="update this page's tables")
    options = parser.parse_args()
    found = {
        name: results(name, make, max(2, round(trials * options.effort)))
        for name, (make, trials) in (CALIBRATED | PLANTED).items()
    }

    header = ["Latent", "Inputs", "C2a passes", "C2a undecided", "C2b passes", "C2b undecided"]
    covered = [
        [
            name,
            coverage([each.c1 for each in found[name]], "r2"),
            coverage([each.c2a for each in found[name]], "margin"),
            coverage([each.c2b for each in found[name]], "margin"),
        ]
        for name in list(found)[: len(CALIBRATED) + 2]
    ]
    for table in (
        Table("structureless", header, [outcomes(name, found[name]) for name in CALIBRATED]),
        Table("planted", header, [outcomes(name, found[name]) for name in PLANTED]),
        Table("coverage", ["Latent", "R²", "C2a margin", "C2b margin"], covered),
    ):
        table.show(options.write)
    return any(
        np.mean([getattr(each, part).passed is True for each in found[name]]) > LEVEL
        for name in CALIBRATED
        for part in ("c2a", "c2b")
    )


if __name__ == "__main__":
    sys.exit(int(main()))
