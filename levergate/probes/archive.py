"""Rollouts as one .npz file, with an array for each field.

Nested rollouts take prefixes: `count5_latent`, `flat_latent`, `flat_count5_latent`.
"""

import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from levergate.probes.rollouts import Rollouts

ARRAYS = tuple(each.name for each in fields(Rollouts) if each.name not in ("held_out", "flat"))


def save(path: str | Path, rollouts: Rollouts) -> None:
    with Path(path).open("wb") as file:
        np.savez(file, allow_pickle=False, **_flattened(rollouts))


def load(path: str | Path) -> Rollouts:
    with np.load(path, allow_pickle=False) as file:
        return _nested(dict(file))


def _flattened(rollouts: Rollouts, prefix: str = "") -> dict[str, Any]:
    given = {prefix + name: getattr(rollouts, name) for name in ARRAYS}
    arrays = {name: array for name, array in given.items() if array is not None}
    for count, each in rollouts.held_out.items():
        arrays |= _flattened(each, f"{prefix}count{count}_")
    return arrays | (_flattened(rollouts.flat, f"{prefix}flat_") if rollouts.flat else {})


def _nested(arrays: dict[str, Any], prefix: str = "") -> Rollouts:
    counts = {int(m[1]) for name in arrays if (m := re.match(prefix + r"count(\d+)_", name))}
    return Rollouts(
        **{name: arrays[prefix + name] for name in ARRAYS if prefix + name in arrays},
        held_out={count: _nested(arrays, f"{prefix}count{count}_") for count in sorted(counts)},
        flat=_nested(arrays, "flat_") if not prefix and "flat_latent" in arrays else None,
    )
