"""Cells to numbers, whichever decimal mark and thousands separator a spreadsheet gave them."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from levergate.errors import LevergateError
from levergate.logs.notes import quoted
from levergate.logs.source import DecimalMark
from levergate.logs.table import Locate, is_blank

Floats = NDArray[np.float64]

_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_GROUPED = {
    style: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+(?:[{mark}]\d*)?")
    for style, (mark, group) in _MARKS.items()
}
_UNGROUP = {style: str.maketrans("", "", f"{group} '’") for style, (_, group) in _MARKS.items()}
_WORDS = {"true": 1.0, "false": 0.0}


def number(cell: Any, style: DecimalMark = "point") -> float | None:
    """The cell's value, or None if it is not a number in this style."""
    if isinstance(cell, str):
        cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
        if cell.casefold() in _WORDS:
            return _WORDS[cell.casefold()]
        if _GROUPED[style].fullmatch(cell):
            cell = cell.translate(_UNGROUP[style])
        if _MARKS[style][1] in cell or "_" in cell:
            return None
        cell = cell.replace(",", ".")
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return None


def parse_columns(
    columns: dict[str, Sequence[Any]],
    locate: Locate,
    separator: str | None,
    decimal: DecimalMark | None,
) -> list[Floats]:
    """Read columns of one file in the one style that fits them all."""
    if decimal is None and separator != ";":
        # Only where semicolons separate the cells can `1.234` be a thousand and more.
        with suppress(TypeError, ValueError, OverflowError):
            return [_plain(cells) for cells in columns.values()]
    readings = {
        style: [[number(cell, style) for cell in cells] for cells in columns.values()]
        for style in ([decimal] if decimal else _MARKS)
    }
    fitting = [s for s, values in readings.items() if all(None not in each for each in values)]
    if not fitting:
        closest = min(readings.values(), key=lambda values: sum(v.count(None) for v in values))
        row, name = min(
            (values.index(None), name)
            for name, values in zip(columns, closest, strict=True)
            if None in values
        )
        cell = columns[name][row]
        problem = "is empty" if is_blank(cell) else f"is {quoted(cell)}, which is not a number"
        raise LevergateError(f"{locate(row)}: {name} {problem}. Correct or remove the row.")
    arrays = {style: [np.array(v, dtype=np.float64) for v in readings[style]] for style in fitting}
    if len(fitting) == 1:
        return arrays[fitting[0]]
    for name, point, comma in zip(columns, arrays["point"], arrays["comma"], strict=True):
        for row in np.flatnonzero((point != comma) & ~np.isnan(point)).tolist():
            cell = columns[name][row]
            if separator == ";" and "," in cell:
                continue  # a decimal comma is why a spreadsheet writes semicolons
            raise LevergateError(
                f"{locate(row)}: {name} {quoted(cell)} could be {point[row]:g} or {comma[row]:g}. "
                "Pick the decimal mark with --decimal point or --decimal comma."
            )
    return arrays["comma"]


def _plain(cells: Sequence[Any]) -> Floats:
    # float() takes `1_0` for ten.
    if cells and isinstance(cells[0], str) and "_" in "".join(cells):
        raise ValueError
    return np.fromiter(map(float, cells), dtype=np.float64, count=len(cells))
