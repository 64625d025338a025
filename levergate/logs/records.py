"""JSON Lines, and JSON lists such as DreamerV3's score files."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from levergate.errors import LevergateError
from levergate.logs import columns, limits
from levergate.logs.notes import quoted
from levergate.logs.source import Logs
from levergate.logs.table import ABSENT, NotALog, Table, line_locator
from levergate.logs.text import check_rows


def read_json(path: Path, text: str, logs: Logs) -> Table:
    """One JSON value, or one a line: `.json` files are of both kinds."""
    first, _, rest = text.strip().partition("\n")
    one_a_line = ".jsonl" in path.name.lower() or (rest and first.rstrip().endswith("}"))
    if one_a_line and first.startswith("{") and first.strip() != "{":
        return _table(path, _lines(path, text), ":", logs)
    value = _parse(path, text, 0)
    entries = value if isinstance(value, list) else [value]
    if not entries:
        raise NotALog(f"{path}:1: no data: the list is empty.")
    return _table(path, enumerate(entries, 1), ", entry ", logs)


def _parse(path: Path, text: str, lines_before: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise LevergateError(
            f"{path}:{lines_before + error.lineno}: truncated or invalid JSON "
            f"({error.msg}: column {error.colno})."
        ) from None
    except RecursionError:
        raise _too_deep(f"{path}:{lines_before + 1}") from None
    except ValueError:
        raise LevergateError(f"{path}:{lines_before + 1}: a number is too long.") from None


def _too_deep(place: str) -> LevergateError:
    return LevergateError(f"{place}: nested deeper than the limit of {limits.JSON_DEPTH} levels.")


def _lines(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    for index, line in enumerate(text.split("\n")):
        if line.strip():
            yield index + 1, _parse(path, line, index)


def _table(path: Path, entries: Iterable[tuple[int, Any]], joint: str, logs: Logs) -> Table:
    """A record is one row, or one row for each item of its lists, such as `xs` and `ys`."""
    wanted: dict[str, bool] = {}
    records: list[tuple[dict[str, Any], int | None]] = []
    numbers: list[int] = []

    def gather(record: dict[str, Any], prefix: str, depth: int, into: dict[str, Any]) -> None:
        if depth > limits.JSON_DEPTH:
            raise _too_deep(f"{path}{joint}{number}")
        for name, value in record.items():
            name = prefix + name
            if isinstance(value, dict):
                gather(value, name + "/", depth + 1, into)
                continue
            if name not in wanted:
                wanted[name] = columns.wanted(name, logs)
            if wanted[name]:
                into[name] = value

    for number, entry in entries:
        if isinstance(entry, list):
            raise NotALog(f"{path}{joint}{number}: a list, where a record or a number is expected.")
        kept: dict[str, Any] = {}
        gather(entry if isinstance(entry, dict) else {logs.column or "score": entry}, "", 1, kept)
        lengths = {name: len(value) for name, value in kept.items() if isinstance(value, list)}
        length = None
        if lengths:
            length = max(lengths.values())
            if min(lengths.values()) < max(length, 1):
                sizes = ", ".join(f"{quoted(name)} has {size}" for name, size in lengths.items())
                problem = "lists of unequal length" if length else "no data"
                raise LevergateError(f"{path}{joint}{number}: {problem}: {sizes} values.")
            check_rows(path, len(numbers) + length)
        records.append((kept, length))
        numbers += [number] * (length or 1)
    check_rows(path, len(numbers))

    def column(name: str) -> list[Any]:
        cells: list[Any] = []
        for record, length in records:
            value = record.get(name, ABSENT)
            if length is None:
                cells.append(value)
            else:
                cells += value if isinstance(value, list) else [value] * length
        return cells

    episodic = any(length is not None for _, length in records)
    return Table(path, list(wanted), column, line_locator(path, numbers, joint), episodic=episodic)
