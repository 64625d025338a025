"""Checks on one array of a `Rollouts`. None copies it, since latents can fill the memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from levergate.errors import LevergateError
from levergate.stats.arrays import LARGEST, Floats, Indices

Numbers = NDArray[Any]

_ROWS_AT_ONCE = 2048


def shaped(values: Any, name: str, axes: dict[str, int | None]) -> Numbers:
    """`values` with the named `axes`, each of the size given or, for None, of any size but 0."""
    array = numbers(values, name)
    given = array.shape
    while array.ndim > len(axes) and array.shape[-1] == 1:
        array = array[..., 0]
    if array.ndim != len(axes) or any(
        size not in (None, found) for size, found in zip(axes.values(), array.shape, strict=True)
    ):
        wanted = ", ".join(axis if n is None else f"{axis}={n}" for axis, n in axes.items())
        remedy = f"[{wanted}]" if axes else "one number"
        raise LevergateError(f"`{name}` has shape {list(given)}: give {remedy}.")
    return array


def numbers(values: Any, name: str) -> Numbers:
    if values is None:
        raise LevergateError(f"`{name}` is missing: the probes need latent, value and reward.")
    if np.ma.is_masked(values):
        raise LevergateError(f"`{name}` has masked entries: mark padding with `length` instead.")
    try:
        array = np.asarray(values)
    except ValueError:
        raise LevergateError(
            f"`{name}` has rows of unequal length: pad the episodes, and give `length`."
        ) from None
    if array.dtype.kind not in "biuf":
        raise LevergateError(f"`{name}` has dtype {array.dtype}: give real numbers, as float32.")
    if array.size == 0:
        raise LevergateError(f"`{name}` is empty, with shape {list(array.shape)}.")
    return array


def check_finite(array: Numbers, name: str, counted: NDArray[np.bool_] | None = None) -> None:
    """`counted` marks, along the leading axes, the entries that are not padding."""
    within = tuple(range(0 if counted is None else counted.ndim, array.ndim))
    ends = (array, array) if counted is None else (array.min(within), array.max(within))
    sound = (np.asarray(ends[0], float) >= -LARGEST) & (np.asarray(ends[1], float) <= LARGEST)
    faults = np.argwhere(np.atleast_1d(~sound if counted is None else ~sound & counted))
    if len(faults):
        remedy = "" if counted is None else " Drop that episode or, for padding, give `length`."
        raise LevergateError(
            f"`{name}` is NaN, infinite or beyond {LARGEST:g} at {faults[0].tolist()}.{remedy}"
        )


def whole_numbers(array: Numbers, name: str, low: int, high: int) -> Indices:
    values = np.asarray(array, float)
    wrong = ~((values >= low) & (values <= high) & (values == np.round(values)))
    if wrong.any():
        raise LevergateError(
            f"`{name}` holds {values[wrong][0]:g}: give whole numbers from {low} to {high}."
        )
    return values.astype(np.intp)


def varies(array: Numbers) -> NDArray[np.bool_]:
    """Whether each column moves by more than rounding. Models compute in float32 at best."""
    precision = float(np.finfo(np.float16 if array.dtype == np.float16 else np.float32).eps)
    low, high = np.asarray(array.min(axis=0), float), np.asarray(array.max(axis=0), float)
    return np.asarray(high - low > 16 * precision * np.maximum(-low, high) + 1 / LARGEST)


def in_blocks(array: Numbers, rows: Indices | None = None) -> Iterator[Floats]:
    """Copies of `rows` in float64, a few at a time."""
    rows = np.arange(len(array)) if rows is None else rows
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        yield array[rows[start : start + _ROWS_AT_ONCE]].astype(np.float64, copy=False)
