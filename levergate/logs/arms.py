"""From two `Logs` to matched curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from levergate.errors import LevergateError
from levergate.logs.attempts import one_run_a_seed
from levergate.logs.budget import cut_to_budget
from levergate.logs.discovery import Found, find_files
from levergate.logs.identity import identify
from levergate.logs.matching import Arm, check_arm, check_pair, pair_tasks
from levergate.logs.notes import Notes, listing
from levergate.logs.run import Meaning, Run
from levergate.logs.selection import read_logs
from levergate.logs.source import Logs
from levergate.stats import Curve

UNMATCHED = "Only the steps and the evaluation schedule of logs can be matched, not their compute."


@dataclass(frozen=True)
class LoadedArms:
    """Two arms' curves by task, cut to each task's budget.

    Attributes:
        notes: Everything that was left out, cut or assumed, for the user to read.
        diverged: By task, the file and line at which each diverged seed first is not finite.
    """

    baseline: dict[str, list[Curve]]
    candidate: dict[str, list[Curve]]
    budgets: dict[str, int]
    notes: list[str]
    diverged: dict[str, list[str]] = field(default_factory=dict)


def load_arms(
    baseline: Logs, candidate: Logs, *, root: Path, tasks: Sequence[str] | None = None
) -> LoadedArms:
    """Read both arms. Relative patterns start at `root`; `tasks` picks some of those found."""
    budgets = {logs.budget for logs in (baseline, candidate) if logs.budget is not None}
    if len(budgets) > 1:
        raise LevergateError(
            f"The arms have different budgets, {baseline.budget} and {candidate.budget}."
        )
    asked = next(iter(budgets), None)
    keep_short_runs = baseline.keep_short_runs or candidate.keep_short_runs
    notes = Notes()
    arms = [
        _read_arm(find_files(logs.pattern, root, tasks or None, notes), logs, notes)
        for logs in (baseline, candidate)
    ]
    loaded = LoadedArms({}, {}, {}, [])
    for task, (before, after) in pair_tasks(arms[0], arms[1], tasks or None, notes).items():
        pair = _seeds(before, baseline, notes), _seeds(after, candidate, notes)
        check_pair(pair, (baseline, candidate), notes)
        pair, loaded.budgets[task] = cut_to_budget(task, pair, asked, keep_short_runs, notes)
        for curves, runs in zip((loaded.baseline, loaded.candidate), pair, strict=True):
            curves[task] = [_curve(run, run.seed) for run in runs]
            for run in runs:
                if place := run.divergence:
                    loaded.diverged.setdefault(task, []).append(f"seed {run.seed} at {place}")
                    notes.add("Diverged", loaded.diverged[task][-1])
    loaded.notes.extend(notes.lines())
    return loaded


def load_run(logs: Logs, *, root: Path, seed: str) -> tuple[Curve, Meaning]:
    """Read the one run that a trainer left in a folder, whole, and say what its numbers are."""
    notes = Notes()
    files = [replace(found, seed=seed) for found in find_files(logs.pattern, root, None, notes)]
    arm = _read_arm(files, logs, notes)
    runs = [run for each in arm.values() for run in _seeds(each, logs, notes)]
    if len(runs) > 1:
        raise LevergateError(
            f"{root / logs.pattern}: expected one run, but found {listing(r.name for r in runs)}."
        )
    return _curve(runs[0], seed), runs[0].meaning


def _read_arm(files: list[Found], logs: Logs, notes: Notes) -> Arm:
    arm = identify(read_logs(files, logs, notes), notes)
    if not arm:
        conditions = " and ".join(f"{name}={value}" for name, value in logs.where.items())
        raise LevergateError(f"{logs.pattern}: no row has {conditions}.")
    return arm


def _seeds(runs: list[Run], logs: Logs, notes: Notes) -> list[Run]:
    check_arm(runs)
    return one_run_a_seed(runs, logs.attempt, notes)


def _curve(run: Run, seed: str) -> Curve:
    return Curve(seed, run.steps, run.returns, diverged=run.divergence is not None)
