"""A table's runs: one for each task, seed and attempt."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from levergate.errors import LevergateError
from levergate.logs import columns, limits
from levergate.logs.filters import Groups, select_rows, single_labels
from levergate.logs.notes import Notes, listing
from levergate.logs.numbers import Floats, parse_columns
from levergate.logs.roles import score_column, step_column
from levergate.logs.run import Meaning, Run
from levergate.logs.source import Logs
from levergate.logs.table import Table

Integers = NDArray[np.int64]


def extract_runs(table: Table, phase: str | None, logs: Logs, notes: Notes) -> list[Run]:
    """`phase` is what the file's path says: "evaluation", "training" or nothing."""
    score = score_column(table.path, table.names, logs, notes)
    groups = select_rows(table, score, logs, notes)
    rows = [row for group in groups.values() for row in group]
    if not rows:
        return []
    labels = single_labels(table, rows, score, logs)
    step = step_column(table, rows, logs, notes)
    if step == score:
        raise LevergateError(f"{table.path}: {score} cannot be both the score and the step.")
    cells = {name: table.column(name) for name in (score, step) if name}
    parsed = parse_columns(
        {name: [column[row] for row in rows] for name, column in cells.items()},
        lambda index: table.locate(rows[index]),
        table.separator,
        logs.decimal,
    )
    unit = columns.step_unit(step) if step else None
    meaning = Meaning(score, unit, columns.phase(score) or phase, labels)
    scores = np.zeros(len(cells[score]))
    scores[rows] = parsed[0]
    if step is None:
        return _final_scores(table, groups, scores, meaning, logs)
    steps = np.zeros(len(scores), dtype=np.int64)
    steps[rows] = _whole_steps(table, rows, step, parsed[1], logs)
    repeats = _Repeats(table, steps, scores, score, step, logs, notes)
    runs: list[Run] = []
    for (task, seed), group in groups.items():
        for attempt in _attempts(np.array(group), steps):
            firsts, returns = repeats.fold(attempt)
            runs.append(
                Run(table.path, task, seed, steps[firsts], returns, firsts, table.locate, meaning)
            )
            _check_count(table, len(runs))
    return runs


def _check_count(table: Table, runs: int) -> None:
    if runs > limits.RUNS:
        raise LevergateError(
            f"{table.path}: more than the limit of {limits.RUNS:,} runs or attempts. Are its rows "
            "in the order of their steps?"
        )


def _unread(table: Table, logs: Logs) -> list[str]:
    return [name for name in table.names if not columns.wanted(name, logs)]


def _final_scores(
    table: Table, groups: Groups, scores: Floats, meaning: Meaning, logs: Logs
) -> list[Run]:
    # A curve mistaken for a list would count each evaluation as a seed, and win at will.
    for (_, seed), rows in groups.items():
        if len(rows) > 1 and (seed or _unread(table, logs)):
            raise LevergateError(
                f"{table.locate(rows[1])}: no step column among {listing(table.names, 30)}. Pick "
                "it with --step-column NAME or, if each row is one seed's final score, pick the "
                "seed with --seed-column NAME."
            )
    _check_count(table, sum(map(len, groups.values())))
    return [
        Run(
            table.path,
            task,
            str(index) if len(rows) > 1 else seed,
            np.array([1]),
            scores[[row], None],
            np.array([row]),
            table.locate,
            meaning,
            listed=len(rows) > 1,
        )
        for (task, seed), rows in groups.items()
        for index, row in enumerate(rows)
    ]


def _whole_steps(table: Table, rows: list[int], name: str, steps: Floats, logs: Logs) -> Integers:
    with np.errstate(invalid="ignore", over="ignore"):
        scaled = steps * (logs.step_scale or 1)
        whole = np.rint(scaled)
        valid = (scaled >= 0) & (scaled < 2**53)
        if logs.step_scale is None:
            valid &= np.abs(scaled - whole) < 1e-6
    if not valid.all():
        index = int(valid.argmin())
        raise LevergateError(
            f"{table.locate(rows[index])}: {name} is {steps[index]:g}, which is not a count of "
            "steps. Correct it, or convert thousands or millions with --step-scale."
        )
    return whole.astype(np.int64)


def _attempts(rows: Integers, steps: Integers) -> list[Integers]:
    """A step that falls starts another attempt. Sorting would blend two runs into one."""
    falls = np.flatnonzero(np.diff(steps[rows]) < 0) + 1
    if len(falls) == len(rows) - 1 > 1:
        return [rows[::-1]]  # sorted newest first
    return [rows[start:stop] for start, stop in pairwise([0, *falls, len(rows)])]


class _Repeats:
    """Rows that share a step: the episodes of an evaluation, copies, or a conflict."""

    def __init__(
        self,
        table: Table,
        steps: Integers,
        scores: Floats,
        score: str,
        step: str,
        logs: Logs,
        notes: Notes,
    ) -> None:
        self.table, self.steps, self.scores, self.notes = table, steps, scores, notes
        self.unread = _unread(table, logs)
        self.are_episodes = table.episodic or logs.average_repeats or columns.is_per_episode(score)
        episode = columns.find(table.names, *columns.EPISODES)
        self.episodes = table.column(episode) if episode and episode != step else None

    def fold(self, rows: Integers) -> tuple[Integers, Floats]:
        """The first row of each evaluation, and returns[evaluation, episode]."""
        scores = self.scores[rows]
        starts = np.flatnonzero(np.diff(self.steps[rows], prepend=-1))
        if len(starts) == len(rows):
            return rows, scores[:, None]
        counts = np.diff(starts, append=len(rows))
        regular = bool((counts == counts[0]).all())
        first = np.repeat(scores[starts], counts)
        differs = (scores != first) & ~(np.isnan(scores) & np.isnan(first))
        place = self.table.locate(rows[starts[counts.argmax()] + 1])
        declared = self.are_episodes or self._numbered(rows)
        if not differs.any():
            # Halves that are copies of each other would undo the peak's cross-fitting.
            if not declared:
                self.notes.count("Duplicate rows, counted once", len(rows) - len(starts), place)
            return rows[starts], scores[starts, None]
        if not declared:
            if not regular or self.unread or len(starts) == 1:
                raise self._conflict(rows, int(differs.argmax()))
            self.notes.add(f"The {counts[0]} rows at each step were taken as its episodes")
        if regular:
            return rows[starts], scores.reshape(len(starts), -1)
        self.notes.count("Steps with several episodes, averaged", int((counts > 1).sum()), place)
        with np.errstate(invalid="ignore", over="ignore"):
            return rows[starts], (np.add.reduceat(scores, starts) / counts)[:, None]

    def _numbered(self, rows: Integers) -> bool:
        if self.episodes is None:
            return False
        return len({(self.steps[row], str(self.episodes[row])) for row in rows}) == len(rows)

    def _conflict(self, rows: Integers, index: int) -> LevergateError:
        row, before = rows[index], rows[index - 1]
        apart = (
            f" If one of {listing(self.unread)} tells them apart, use --where or --seed-column."
            if self.unread
            else ""
        )
        return LevergateError(
            f"{self.table.locate(row)}: conflicting scores at step {self.steps[row]}: "
            f"{self.scores[row]:g} here and {self.scores[before]:g} at "
            f"{self.table.locate(before)}.{apart} If they are episodes of one evaluation, pass "
            "--average-repeats."
        )
