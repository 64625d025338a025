"""The shapes that scores take from seed to seed."""

import zlib
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path

import numpy as np

from levergate.stats.arrays import Floats

Distribution = Callable[[np.random.Generator, tuple[int, ...]], Floats]

SYNTHETIC: dict[str, Distribution] = {
    "normal": lambda rng, shape: rng.normal(500, 100, shape),
    "skewed": lambda rng, shape: 300 * rng.lognormal(0, 1, shape),
    "heavy-tailed": lambda rng, shape: 500 + 60 * rng.standard_t(3, shape),
    "bimodal": lambda rng, shape: rng.normal(rng.choice([200, 800], shape), 50),
    "one in five fails": lambda rng, shape: rng.normal(
        rng.choice([100, 800], shape, p=[0.2, 0.8]), 30
    ),
    "zero-inflated": lambda rng, shape: (rng.random(shape) < 0.4) * rng.gamma(4, 100, shape),
    "ceiling": lambda rng, shape: np.minimum(rng.normal(950, 100, shape), 1000),
    "solved or not": lambda rng, shape: 1.0 * (rng.random(shape) < 0.5),
}


def real(folder: Path) -> dict[str, Distribution]:
    """Draws from the final returns of about 190 HalfCheetah seeds (Colas et al. 2019)."""
    return {
        f"HalfCheetah {agent.upper()}": partial(
            _from_pool, np.loadtxt(folder / f"{agent}_hc_final_perfs.txt")
        )
        for agent in ("sac", "td3")
    }


def generator(*cell: object) -> np.random.Generator:
    """A stream of the cell's own, so that adding or skipping a cell moves no other."""
    return np.random.default_rng(zlib.crc32(repr(cell).encode()))


def _from_pool(pool: Floats, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    return rng.choice(pool, shape)


@cache
def standard_deviation(draw: Distribution) -> float:
    return float(draw(generator("deviation"), (1_000_000,)).std())


def suites(distributions: Mapping[str, Distribution]) -> dict[str, list[Distribution]]:
    """Four tasks of each shape, and two suites that mix shapes, scales and signs."""
    mixed = [
        lambda rng, shape: -SYNTHETIC["skewed"](rng, shape),
        SYNTHETIC["ceiling"],
        lambda rng, shape: SYNTHETIC["zero-inflated"](rng, shape) / 1000,
        SYNTHETIC["bimodal"],
    ]
    opposed = [SYNTHETIC["one in five fails"], SYNTHETIC["skewed"]] * 2
    return {name: [draw] * 4 for name, draw in distributions.items()} | {
        "mixed": mixed,
        "opposite skews": opposed,
    }
