"""Which column holds the score and which the step. Where two could, the user picks."""

from collections.abc import Sequence
from pathlib import Path

from levergate.errors import LevergateError
from levergate.logs import columns
from levergate.logs.notes import Notes, listing, quoted
from levergate.logs.source import Logs
from levergate.logs.table import NotALog, Table, is_blank


def named_column(
    path: Path, names: Sequence[str], name: str, flag: str, error: type[LevergateError]
) -> str:
    found = columns.find(names, name)
    if found is None:
        raise error(f"{path}: no column {quoted(name)} for {flag}. It has {listing(names, 30)}.")
    return found


def score_column(path: Path, names: Sequence[str], logs: Logs, notes: Notes) -> str:
    if logs.column:
        return named_column(path, names, logs.column, "--column", NotALog)
    # `Value` is what TensorBoard's CSV download calls any scalar.
    choices = [name for name in names if columns.is_score(name)] or [
        name for name in names if columns.key(name) == "value"
    ]
    if not choices:
        raise NotALog(
            f"{path}: no return or success column among {listing(names, 30)}. "
            "Pick the score with --column NAME."
        )
    rest = [name for name in choices if columns.phase(name) != "training"]
    if len(rest) == 1 < len(choices) and columns.phase(rest[0]) == "evaluation":
        others = listing(name for name in choices if name != rest[0])
        notes.add(f"Scores are {rest[0]}, not the training curve {others} (see --column)")
        return rest[0]
    if len(choices) > 1:
        raise LevergateError(
            f"{path}: the score could be {listing(choices, 30)}. Pick one with --column NAME."
        )
    return choices[0]


def step_column(table: Table, rows: Sequence[int], logs: Logs, notes: Notes) -> str | None:
    """The step of the rows that have a score; None in a table of final scores."""
    if logs.step_column:
        return named_column(
            table.path, table.names, logs.step_column, "--step-column", LevergateError
        )
    for fits in (columns.is_step, columns.is_counter):
        choices = [name for name in table.names if fits(name)]
        if len(choices) > 1:
            distinct = {}
            for name in reversed(choices):
                cells = table.column(name)
                if not all(is_blank(cells[row]) for row in rows):
                    distinct[tuple(str(cells[row]) for row in rows)] = name
            choices = [name for name in choices if name in distinct.values()]
        if len(choices) > 1:
            raise LevergateError(
                f"{table.path}: the step could be {listing(choices)}, which count differently. "
                "Pick one with --step-column NAME."
            )
        if choices:
            if fits is columns.is_counter:
                notes.add(f"There is no step column, so progress is measured by {choices[0]}")
            return choices[0]
    return None
