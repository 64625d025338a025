"""One seed's learning curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from levergate.errors import LevergateError
from levergate.stats.arrays import as_floats

# Evaluations land a little off their nominal steps; this share of the budget is forgiven.
OFF_GRID = 0.01


@dataclass(frozen=True, eq=False)
class Curve:
    """`steps` is [evaluation] and `returns` is [evaluation, episode].

    A log that has only means has one episode. A NaN or infinite return also means diverged.
    """

    seed: str
    steps: NDArray[Any]
    returns: NDArray[Any]
    diverged: bool = False


Runs = Mapping[str, Sequence[Curve]]


def within_budget(curve: Curve, budget: float, place: str) -> Curve | None:
    """The curve checked, in step order and cut to the budget; None if it diverged."""
    if curve.diverged:
        return None
    steps, returns = as_floats(curve.steps, place), as_floats(curve.returns, place)
    returns = returns[:, None] if returns.ndim == 1 else returns
    if steps.ndim != 1 or returns.ndim != 2 or len(steps) != len(returns):
        raise LevergateError(
            f"{place}: steps {steps.shape} and returns {returns.shape} must be shaped "
            "[evaluation] and [evaluation, episode]."
        )
    if returns.size == 0:
        raise LevergateError(f"{place}: the curve has no evaluations.")
    if not (np.isfinite(steps) & (steps >= 0)).all():
        raise LevergateError(f"{place}: every step must be a finite number, zero or more.")
    order = np.argsort(steps, kind="stable")
    kept = order[steps[order] <= budget * (1 + OFF_GRID)]
    if len(kept) == 0:
        raise LevergateError(
            f"{place}: the first evaluation, at step {steps.min():,.0f}, is past the budget "
            f"of {budget:,.0f}."
        )
    returns = returns[kept]
    return Curve(curve.seed, steps[kept], returns) if np.isfinite(returns).all() else None
