"""The one shape that every format is read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from levergate.errors import LevergateError

Locate = Callable[[int], str]
"""Where a row came from, such as `seed_0/eval.csv:12`."""

ABSENT = object()
"""The cell of a record that does not have the key. An empty cell is `""` or `None` instead."""


class NotALog(LevergateError):
    """A file with no scores in it. Beside a run's real log, such a file is passed over."""


@dataclass(frozen=True)
class Table:
    """Rows of raw cells.

    Attributes:
        names: Every column's name.
        column: The cells of a column, for the names that `columns.wanted` accepts.
        separator: What separated the cells, which hints at the decimal mark.
        episodic: Rows are single episodes, so several may share a step.
    """

    path: Path
    names: Sequence[str]
    column: Callable[[str], Sequence[Any]]
    locate: Locate
    separator: str | None = None
    episodic: bool = False


def line_locator(path: Path, lines: Sequence[int], joint: str = ":") -> Locate:
    # Runs keep their locator, so it holds a compact array and nothing else of the file.
    numbers = np.asarray(lines, dtype=np.int32)
    return lambda row: f"{path}{joint}{numbers[row]}"


def is_blank(cell: object) -> bool:
    return cell is None or cell is ABSENT or (isinstance(cell, str) and not cell.strip())
