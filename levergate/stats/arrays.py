"""What counts as a number here, and when two numbers count as equal."""

import math
from collections.abc import Iterator, ValuesView
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from levergate.errors import LevergateError

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]

# Relative differences below this are rounding, which a change of units would move.
ROUNDING = 1e-11
LARGEST = 1e100


def is_finite_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def as_floats(values: Any, place: str) -> Floats:
    """Refuse what NumPy would coerce in silence: text, None, masked entries, complex numbers."""
    if np.ma.is_masked(values):
        raise LevergateError(f"{place}: some values are masked. Write NaN for a diverged run.")
    try:
        array = np.asarray(list(values) if _is_lazy(values) else values)
    except ValueError:
        raise LevergateError(f"{place}: expected numbers in rows of equal length.") from None
    if array.dtype.kind not in "biuf":
        items = array if array.dtype == object else np.asarray(values, dtype=object)
        for position, item in enumerate(items.ravel()):
            if not isinstance(item, Real):
                raise LevergateError(f"{place}: {item!r:.40} at index {position} is not a number.")
    # Compared before the cast, which a huge integer would overflow.
    sizes = np.abs(array if array.dtype == object else array.astype(np.float64, copy=False))
    with np.errstate(invalid="ignore"):
        if ((sizes > LARGEST) & (sizes < math.inf)).any():
            raise LevergateError(
                f"{place}: a value exceeds {LARGEST:g} in size. Write NaN for a diverged run."
            )
    return array.astype(np.float64, copy=False)


def _is_lazy(values: object) -> bool:
    """Generators and dict views, which NumPy would wrap as a single object."""
    return isinstance(values, Iterator | ValuesView)
