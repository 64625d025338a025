"""One run for each seed. Copies count once, and attempts that disagree are never merged unasked."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from levergate.errors import LevergateError
from levergate.logs.discovery import natural
from levergate.logs.notes import Notes
from levergate.logs.run import Run
from levergate.logs.source import Attempt

# Coarse curves, such as success over a few episodes, can coincide by chance.
_DISTINCT_SCORES_OF_A_COPY = 5


def one_run_a_seed(runs: list[Run], attempt: Attempt | None, notes: Notes) -> list[Run]:
    by_seed: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        by_seed[run.seed].append(run)
    chosen = [_choose(by_seed[seed], attempt, notes) for seed in sorted(by_seed, key=natural)]
    _check_copies(chosen, notes)
    return chosen


def fingerprint(run: Run) -> bytes:
    return run.steps.tobytes() + run.returns.tobytes()


def _first_difference(run: Run, other: Run) -> int | None:
    """The first evaluation at which two runs disagree; None if one only continues the other."""
    count = min(len(run.steps), len(other.steps))
    if run.returns.shape[1] != other.returns.shape[1]:
        return 0
    ours, theirs = run.returns[:count], other.returns[:count]
    same = ((ours == theirs) | (np.isnan(ours) & np.isnan(theirs))).all(axis=1)
    same &= run.steps[:count] == other.steps[:count]
    return None if same.all() else int(same.argmin())


def _choose(runs: list[Run], attempt: Attempt | None, notes: Notes) -> Run:
    if len(runs) == 1:
        return runs[0]
    longest = max(runs, key=lambda run: run.end - int(run.steps[0]))
    if all(_first_difference(run, longest) is None for run in runs):
        kept, fact = longest, "Duplicate runs, counted once"
    elif attempt is None:
        raise _conflict(runs)
    elif attempt == "resumed":
        starts = ", ".join(run.place(0) for run in runs[1:])
        notes.add(
            "Resumed runs, whose later rows replace the earlier ones from that step on",
            f"seed {runs[0].seed} at {starts}",
        )
        return _resume(runs)
    else:
        kept = {"first": runs[0], "last": runs[-1], "longest": longest}[attempt]
        fact = f"Seeds with conflicting attempts, counted once by the {attempt}"
    others = ", ".join(run.place(0) for run in runs if run is not kept)
    notes.add(fact, f"seed {kept.seed} from {kept.place(0)}, not from {others}")
    return kept


def _conflict(runs: list[Run]) -> LevergateError:
    before, after, index = next(
        (runs[0], run, index or 0)
        for run in runs[1:]
        if (index := _first_difference(runs[0], run)) is not None or run is runs[-1]
    )
    if before.locate is after.locate:
        return LevergateError(
            f"{after.place(0)}: steps go backward: seed {after.seed} reached step {before.end} and "
            f"starts again at {after.steps[0]}. Pick with --attempt first, last, longest or "
            "resumed; if a column tells the runs apart, use --where or --seed-column."
        )
    return LevergateError(
        f"{before.place(index)} and {after.place(index)}: conflicting runs of seed {after.seed}, "
        f"ending at steps {before.end} and {after.end}. Remove one, narrow the pattern (use "
        "{task} if they are different tasks), or pick with --attempt first, last or longest."
    )


def _resume(runs: list[Run]) -> Run:
    pieces, stop = [], np.inf
    for run in reversed(runs):
        pieces.append(run.until(stop - 1))
        stop = min(stop, float(run.steps[0]))
    pieces.reverse()
    returns = [piece.returns for piece in pieces]
    if len({each.shape[1] for each in returns}) > 1:
        returns = [each.mean(axis=1, keepdims=True) for each in returns]
    origins = [(piece.locate, int(row)) for piece in pieces for row in piece.rows]
    return replace(
        runs[-1],
        steps=np.concatenate([piece.steps for piece in pieces]),
        returns=np.concatenate(returns),
        rows=np.arange(len(origins)),
        locate=lambda row: origins[row][0](origins[row][1]),
    )


def _check_copies(runs: list[Run], notes: Notes) -> None:
    """One run under two seeds shrinks the interval without adding evidence."""
    seen: dict[bytes, Run] = {}
    for run in runs:
        twin = seen.setdefault(fingerprint(run), run)
        if twin is run:
            continue
        distinct = len(np.unique(run.returns))
        if distinct >= _DISTINCT_SCORES_OF_A_COPY:
            raise LevergateError(
                f"{twin.place(0)} and {run.place(0)}: duplicate runs: seeds {twin.seed} and "
                f"{run.seed} have the same score at every step. Remove the copy, or check that "
                "the trainer uses its seed."
            )
        if distinct > 1:
            notes.add("Identical curves, counted as separate seeds", f"{twin.name} and {run.name}")
