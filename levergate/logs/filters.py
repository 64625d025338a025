"""The rows of a table that belong to an arm, grouped by task and seed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from levergate.errors import LevergateError
from levergate.logs import columns, limits
from levergate.logs.notes import Notes, listing, quoted
from levergate.logs.roles import named_column
from levergate.logs.source import Logs
from levergate.logs.table import ABSENT, Table, is_blank

Groups = dict[tuple[str, str], list[int]]
"""Row numbers by task and seed, either of which is empty where the table has no such column."""

_WHOLE = re.compile(r"0*(\d+)(?:[.,]0+)?")
_RESTART = re.compile(r"restart([_ -]?\d+)?")


@lru_cache(maxsize=4096)
def label(text: str) -> str:
    """One spelling for a name, so that ` 01`, `1.0` and `1` are the same seed."""
    text = unicodedata.normalize("NFKC", text).strip()
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def _labels(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None or cell is ABSENT else label(str(cell)) for cell in cells]


def _folded(cells: Sequence[Any]) -> list[str]:
    return [text.casefold() for text in _labels(cells)]


def select_rows(table: Table, score: str, logs: Logs, notes: Notes) -> Groups:
    scores = table.column(score)
    groups = _group(table, scores, notes, logs)
    if evaluator := columns.find(table.names, *columns.EVALUATORS):
        groups = _without_restart_markers(table, groups, _folded(table.column(evaluator)), notes)
    # The evaluator comes last: a run that the other filters keep must have its rows.
    for name in sorted(logs.where, key=lambda name: columns.key(name) in columns.EVALUATORS):
        groups = _where(table, groups, name, str(logs.where[name]), notes)
    return {
        group: _scored(table, group, rows, score, scores, logs, notes)
        for group, rows in groups.items()
    }


def single_labels(table: Table, rows: Sequence[int], score: str, logs: Logs) -> dict[str, str]:
    """The one evaluator, method and so on of these rows."""
    pooled = {columns.key(name) for name, value in logs.where.items() if value == "*"}
    found = {}
    for name in table.names:
        if (
            columns.key(name) in columns.LABELS
            and columns.key(name) not in pooled
            and name != score
        ):
            cells = table.column(name)
            values = _folded([cells[row] for row in rows])
            choices = list(dict.fromkeys(values))
            if len(choices) > 1:
                raise LevergateError(
                    f"{table.locate(rows[values.index(choices[1])])}: {name} has several values: "
                    f"{listing(map(quoted, choices))}. Pick one with --where {name}=VALUE."
                )
            found[columns.key(name)] = choices[0]
    return found


def _group(table: Table, scores: Sequence[Any], notes: Notes, logs: Logs) -> Groups:
    seed_name = (
        named_column(table.path, table.names, logs.seed_column, "--seed-column", LevergateError)
        if logs.seed_column
        else columns.find(table.names, *columns.SEEDS)
    )
    task_name = columns.find(table.names, *columns.TASKS)
    tasks = _labels(table.column(task_name)) if task_name else []
    if task_name and "env" in columns.words(task_name) and all(map(str.isdigit, set(tasks))):
        task_name = None  # the index of a parallel environment
    if not task_name and not seed_name:
        return {("", ""): list(range(len(scores)))}
    unnamed = [""] * len(scores)
    tasks = tasks if task_name else unnamed
    seeds = _labels(table.column(seed_name)) if seed_name else unnamed
    groups: Groups = defaultdict(list)
    for row, group in enumerate(zip(tasks, seeds, strict=True)):
        groups[group].append(row)
    if len(groups) > limits.RUNS:
        raise LevergateError(f"{table.path}: more than the limit of {limits.RUNS:,} runs.")
    # A first record of settings names the task and seed for the records after it.
    scored = {g for g, rows in groups.items() if any(scores[row] is not ABSENT for row in rows)}
    if scored == {("", "")} and len(groups) == 2:
        return {next(g for g in groups if g != ("", "")): list(range(len(scores)))}
    for (task, seed), rows in list(groups.items()):
        missing = task_name if task_name and not task else None if seed else seed_name
        if missing and (task, seed) in scored:
            raise LevergateError(f"{table.locate(rows[0])}: {missing} is empty. Fill it in.")
        if missing:
            notes.count("Records of no run, not read", len(rows), table.locate(rows[0]))
            del groups[task, seed]
    for name, part in ((task_name, 0), (seed_name, 1)):
        spellings: dict[str, str] = {}
        for group, rows in groups.items():
            first = spellings.setdefault(group[part].casefold().strip(".\0"), group[part])
            if first != group[part]:
                raise LevergateError(
                    f"{table.locate(rows[0])}: {name} is {quoted(group[part])} here and "
                    f"{quoted(first)} above. Spell it one way."
                )
    return groups


def _run_name(table: Table, group: tuple[str, str]) -> str:
    task, seed = group
    run = " ".join(filter(None, (task, seed and f"seed {seed}")))
    return f"{run} in {table.path}" if run else str(table.path)


def _without_restart_markers(
    table: Table, groups: Groups, evaluators: list[str], notes: Notes
) -> Groups:
    markers = {value for value in set(evaluators) if _RESTART.fullmatch(value)}
    if not markers:
        return groups
    for (_, seed), rows in groups.items():
        for row in rows:
            if evaluators[row] in markers:
                notes.add(
                    "Restarted during training, and the marker row is not a score",
                    f"{f'seed {seed} at ' if seed else ''}{table.locate(row)}",
                )
    return {
        g: [row for row in rows if evaluators[row] not in markers] for g, rows in groups.items()
    }


def _where(table: Table, groups: Groups, asked: str, value: str, notes: Notes) -> Groups:
    name = named_column(
        table.path, table.names, asked, "--where (--baseline-where filters one arm)", LevergateError
    )
    cells = _folded(table.column(name))
    pattern = re.sub(r"[\[?]", r"[\g<0>]", label(value).casefold())
    matching = {cell for cell in set(cells) if fnmatchcase(cell, pattern)}
    kept: Groups = {}
    for group, rows in groups.items():
        if chosen := [row for row in rows if cells[row] in matching]:
            kept[group] = chosen
        elif columns.key(name) in columns.EVALUATORS:
            choices = listing(map(quoted, dict.fromkeys(cells[row] for row in rows)))
            raise LevergateError(
                f"{_run_name(table, group)}: no row has {name}={value}. It has {choices}."
            )
    others = [row for rows in groups.values() for row in rows if cells[row] not in matching]
    counts = Counter(cells[row] for row in others)
    firsts = {cells[row]: row for row in reversed(others)}
    for other, count in counts.items():
        what = f"is {quoted(other)}" if len(counts) <= 8 else f"is not {quoted(value)}"
        notes.count(f"Rows left out because {name} {what}", count, table.locate(firsts[other]))
    return kept


def _scored(
    table: Table,
    group: tuple[str, str],
    rows: list[int],
    score: str,
    scores: Sequence[Any],
    logs: Logs,
    notes: Notes,
) -> list[int]:
    """Leave out the rows that log something other than the score."""
    blank = [row for row in rows if is_blank(scores[row])]
    if len(blank) == len(rows):
        place = table.locate(rows[0]) if rows else table.path
        seed = f" for seed {group[1]}" if group[1] else ""
        raise LevergateError(f"{place}: no data: {score} has no values{seed}.")
    if not blank:
        return rows
    filled = [row for row in rows if not is_blank(scores[row])]
    empty = [row for row in blank if scores[row] is not ABSENT]
    logs_more = any(
        name != score and (columns.is_score(name) or not columns.wanted(name, logs))
        for name in table.names
    )
    # pandas writes NaN as an empty cell, so a column that only turns empty may hide a divergence.
    if empty and (not logs_more or empty[0] > filled[-1]):
        raise LevergateError(
            f"{table.locate(empty[0])}: {score} is empty. Write nan there if the run diverged, or "
            "remove the row."
        )
    notes.count(f"Rows with no {score}, not read", len(blank), table.locate(blank[0]))
    return filled
