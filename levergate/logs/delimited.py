"""CSV and its relatives, as programs and spreadsheets save them, and plain lists of scores."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from levergate.errors import LevergateError
from levergate.logs import columns, limits, wide
from levergate.logs.notes import Notes, quoted
from levergate.logs.numbers import number
from levergate.logs.source import Logs
from levergate.logs.table import NotALog, Table, line_locator

MONITOR_COLUMNS = ("r", "l", "t")
# A spreadsheet's error cells, such as #N/A and #DIV/0!, are data and not comments.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|```")
_ONE_COLUMN = "\x1f"


class _Header(NamedTuple):
    line: int  # counted from 1; 0 where there is none
    separator: str
    names: list[str]


def read_delimited(path: Path, text: str, logs: Logs, notes: Notes) -> Table:
    lines = text.split("\n")
    header = _find_header(path, lines, logs)
    _check_preamble(path, lines, header, notes)
    names = [name for name in header.names if name]
    keep_all = wide.is_wide(names) or is_monitor(names)
    kept: dict[str, tuple[int, list[str]]] = {}
    for index, name in enumerate(header.names):
        if name and (keep_all or columns.wanted(name, logs)):
            if name in kept:
                raise LevergateError(
                    f"{path}:{header.line}: two columns are named {quoted(name)}. Rename one."
                )
            kept[name] = (index, [])
    numbers = []
    appenders = [(index, cells.append) for index, cells in kept.values()]
    for line, row in _rows(path, lines, header, notes):
        numbers.append(line)
        for index, append in appenders:
            append(row[index])
    if not numbers:
        raise LevergateError(f"{path}:{header.line}: no data: a header and no rows.")
    if lines[-1].strip() and columns.is_score(header.names[-1]):
        notes.add("The last line has no line end, so check that its score is whole", str(path))
    locate = line_locator(path, numbers)
    return Table(path, names, lambda name: kept[name][1], locate, header.separator)


def is_monitor(names: Sequence[str]) -> bool:
    has_all = all(columns.find(names, name) for name in MONITOR_COLUMNS)
    return has_all and not any(map(columns.is_step, names))


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _find_header(path: Path, lines: list[str], logs: Logs) -> _Header:
    """The early line, split at some separator, that has the most known column names."""
    early = [
        (index, line.strip(" "))
        for index, line in enumerate(lines[: limits.LINES_ABOVE_HEADER + 1], 1)
        if line.strip(" \t,;")
    ]
    if not early:
        raise NotALog(f"{path}:1: no data in its first {limits.LINES_ABOVE_HEADER} lines.")
    # A title's words can be column names, so spaces separate only if nothing else does.
    for separators in (",;\t|", " "):
        best, most = None, (0, False)
        for index, line in early:
            if best and most >= (2, True) and any(map(columns.is_score, best.names)):
                break
            if not re.search(r"[^\W\d]", line):
                continue
            for separator in separators:
                if line.count(separator) >= limits.COLUMNS:
                    raise NotALog(
                        f"{path}:{index}: more than the limit of {limits.COLUMNS:,} columns."
                    )
                try:
                    names = _split(line.removeprefix("#").lstrip(" "), separator)
                except csv.Error:
                    continue
                merit = (_known_names(names, logs), not line.startswith("#"))
                if merit[0] > (separator == " ") and merit > most:
                    single = len(names) == 1
                    best, most = _Header(index, _ONE_COLUMN if single else separator, names), merit
        if best:
            return best
    index, first = next(((i, line) for i, line in early if not _COMMENT.match(line)), early[0])
    # `1000,5` may be a step and a score, so a list with decimal commas has to say so.
    if number(first, logs.decimal or "point") is not None:
        return _Header(0, _ONE_COLUMN, [logs.column or "score"])
    raise NotALog(
        f"{path}:{index}: {quoted(first)} is neither a number nor a header with known names, such "
        "as step,reward. Add a header, name the columns with --column and --step-column, or pass "
        "--decimal comma for a list with decimal commas."
    )


def _known_names(names: list[str], logs: Logs) -> int:
    if is_monitor(names):
        return len(names)
    if any(number(name) is not None for name in names):
        return 0
    return len(names) if wide.is_wide(names) else sum(columns.wanted(n, logs) for n in names if n)


def _check_preamble(path: Path, lines: list[str], header: _Header, notes: Notes) -> None:
    for index, line in enumerate(lines[: max(header.line - 1, 0)], 1):
        if number(line.split(header.separator)[0]) is not None:
            raise LevergateError(
                f"{path}:{index}: data above the header on line {header.line}. Move the header up."
            )
        if line.strip(" \t,;") and not line.startswith("#{"):  # a monitor file's own first line
            notes.count("Lines above a header, not read", 1, f"{path}:{index}")


def _rows(
    path: Path, lines: list[str], header: _Header, notes: Notes
) -> Iterator[tuple[int, list[str]]]:
    width = len(header.names)
    needed = max(index for index, name in enumerate(header.names, 1) if name)
    body = islice(lines, header.line, None)
    reader = csv.reader(
        map(str.strip, body) if header.separator == " " else body,
        delimiter=header.separator,
        skipinitialspace=True,
    )
    first_name = header.names[0]
    line = header.line
    try:
        for row in reader:
            start, line = line + 1, header.line + reader.line_num
            # A quoted cell may span lines, but one that holds a row's separators has swallowed it.
            if start < line and any(cell.count(header.separator) >= needed - 1 for cell in row):
                raise LevergateError(f"{path}:{start}: a quote is never closed.")
            first = row[0].strip() if row else ""
            if not first.isdigit():
                if not "".join(row).strip(" \t\xa0,;"):
                    continue
                if first == first_name and [cell.strip() for cell in row] == header.names:
                    continue  # files joined with `cat`
                if _COMMENT.match(first):
                    notes.count("Comment lines, not read", 1, f"{path}:{line}")
                    continue
            if len(row) < needed or (len(row) > width and "".join(row[width:]).strip()):
                cause = (
                    "Is the file truncated?"
                    if len(row) < needed
                    else "Does a number hold an unquoted comma?"
                )
                raise LevergateError(
                    f"{path}:{line}: {len(row)} cells in {quoted(lines[line - 1])}, but the header "
                    f"has {needed}. {cause}"
                )
            yield line, row
    except csv.Error as error:
        raise LevergateError(f"{path}:{line + 1}: {error}. Is a quote never closed?") from None
