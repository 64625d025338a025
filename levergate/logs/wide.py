"""Tables with a column for each run: W&B chart exports, and spreadsheets of `seed_0, seed_1`."""

import re
from collections.abc import Sequence
from typing import Any

from levergate.errors import LevergateError
from levergate.logs import columns
from levergate.logs.notes import Notes, quoted
from levergate.logs.roles import score_column
from levergate.logs.source import Logs
from levergate.logs.table import Table, is_blank

_BAND = ("__min", "__max")
_SEED = re.compile(r"(seed|run)_?\d+")


def is_wide(names: Sequence[str]) -> bool:
    return _is_export(names) or sum(bool(_SEED.fullmatch(columns.key(n))) for n in names) > 1


def _is_export(names: Sequence[str]) -> bool:
    return any(
        " - " in name and (name.lower().endswith(_BAND) or columns.is_score(_parts(name)[1]))
        for name in names
    )


def _parts(name: str) -> tuple[str, str]:
    """W&B heads a column `RUN - METRIC`."""
    run, _, metric = name.rpartition(" - ")
    return run, metric


def lengthen(table: Table, logs: Logs, notes: Notes) -> Table:
    """The same scores with one row for each run and step, and a `run` column."""
    if _is_export(table.names):
        metric, runs = _export_columns(table, logs, notes)
        shared = [name for name in table.names if " - " not in name]
        if "Step" in shared:
            notes.add(
                "W&B's Step counts logging calls unless the trainer set it, and a chart export "
                "may be sampled or smoothed"
            )
    else:
        metric = logs.column or "score"
        runs = {name: name for name in table.names if _SEED.fullmatch(columns.key(name))}
        shared = [name for name in table.names if name not in runs]
    rows: list[int] = []
    cells: dict[str, list[Any]] = {"run": [], metric: []}
    for run, name in runs.items():
        scores = table.column(name)
        # A run has an empty cell at every step that only another run logged.
        filled = [row for row, cell in enumerate(scores) if not is_blank(cell)] or [0]
        if len(filled) < len(scores):
            empty = len(scores) - len(filled)
            notes.count("Empty cells in runs' columns, not read", empty, f"{table.path}, {run}")
        rows += filled
        cells["run"] += [run] * len(filled)
        cells[metric] += [scores[row] for row in filled]
    for name in shared:
        values = table.column(name)
        cells.setdefault(name, [values[row] for row in rows])
    locate = table.locate
    return Table(
        table.path, list(cells), cells.__getitem__, lambda row: locate(rows[row]), table.separator
    )


def _export_columns(table: Table, logs: Logs, notes: Notes) -> tuple[str, dict[str, str]]:
    series = [name for name in table.names if " - " in name and not name.lower().endswith(_BAND)]
    metric = score_column(
        table.path, list(dict.fromkeys(_parts(n)[1] for n in series)), logs, notes
    )
    runs = {_parts(name)[0]: name for name in series if _parts(name)[1] == metric}
    for run in dict.fromkeys(_parts(name)[0] for name in series):
        if run not in runs:
            raise LevergateError(f"{table.path}: no data: run {quoted(run)} has no {metric}.")
    by_lower = {name.lower(): name for name in table.names}
    for run, name in runs.items():
        low, high = (by_lower.get(name.lower() + end) for end in _BAND)
        if low and high and table.column(low) != table.column(high):
            if ": " in run:  # W&B names a group after its key, as in `Group: ours`
                raise LevergateError(
                    f"{table.path}: {quoted(run)} is the mean of a group of runs, so its seeds "
                    "cannot be told apart. Turn grouping off in W&B and export again."
                )
            notes.add("__MIN and __MAX differ, so each point is an average, in", str(table.path))
    return metric, runs
