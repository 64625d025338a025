"""Checks that two arms hold the same tasks and that their numbers mean the same."""

from collections.abc import Callable, Sequence

from levergate.errors import LevergateError
from levergate.logs import columns
from levergate.logs.attempts import fingerprint
from levergate.logs.discovery import natural
from levergate.logs.notes import Notes, listing
from levergate.logs.run import Run
from levergate.logs.source import Logs

Arm = dict[str, list[Run]]
UNNAMED_TASK = "task"


def pair_tasks(
    baseline: Arm, candidate: Arm, tasks: Sequence[str] | None, notes: Notes
) -> dict[str, tuple[list[Run], list[Run]]]:
    arms = {"baseline": baseline, "candidate": candidate}
    if tasks is not None:
        for side, arm in arms.items():
            if len(tasks) == 1 and list(arm) == [""]:
                arm[tasks[0]] = arm.pop("")
            if missing := [task for task in tasks if task not in arm]:
                raise LevergateError(
                    f"The {side} has no runs of {listing(missing)}. Its tasks are: "
                    f"{listing(filter(None, arm)) or 'not named; use a pattern with {task}'}."
                )
        return {task: (baseline[task], candidate[task]) for task in tasks}
    if len(baseline) == len(candidate) == 1:
        ((ours, before),), ((theirs, after),) = baseline.items(), candidate.items()
        if ours and theirs and ours != theirs:
            notes.add(f"The baseline's task is called {ours} and the candidate's {theirs}")
        return {ours or theirs or UNNAMED_TASK: (before, after)}
    alone = [
        f"{task or 'an unnamed task'} (only in the {side}: {runs[0].place(0)})"
        for side, arm in arms.items()
        for task, runs in arm.items()
        if task not in baseline or task not in candidate
    ]
    if alone:
        raise LevergateError(
            f"Tasks in one arm only: {listing(alone, 6)}. Pick the shared ones with --task NAME, "
            "or mark the task or seed in the pattern with {task} or {seed}."
        )
    return {
        task or UNNAMED_TASK: (baseline[task], candidate[task])
        for task in sorted(baseline, key=natural)
    }


def check_arm(runs: list[Run]) -> None:
    """One arm's runs of one task."""
    for name in dict.fromkeys(name for run in runs for name in run.meaning.labels):
        _agree(runs, _label(name), f"has {name}", f"Pick one with --where {name}=VALUE.")
    _agree(runs, _unit, "counts", "Pick one column with --step-column NAME.")
    _check_scores(runs, "Pick one with --column NAME, or name the logs with a pattern.")


def check_pair(runs: tuple[list[Run], list[Run]], arms: tuple[Logs, Logs], notes: Notes) -> None:
    """Both arms' runs of one task. A difference that the user asked for is allowed."""
    both = [*runs[0], *runs[1]]
    _agree(
        both,
        lambda run: "curves" if run.meaning.unit else "final scores only",
        "holds",
        "Give both arms in the same form.",
    )
    if all(logs.step_scale is None for logs in arms):
        _agree(
            both,
            _unit,
            "counts",
            "Convert one arm with --baseline-step-scale or --candidate-step-scale: the action "
            "repeat, or 1 if the units are the same.",
        )
    if all(logs.column is None for logs in arms):
        _check_scores(both, "If that is intended, name one with --baseline-column NAME.")
    if not any(columns.key(name) in columns.EVALUATORS for logs in arms for name in logs.where):
        for name in columns.EVALUATORS:
            advice = f"If that is intended, say so with --baseline-where {name}=VALUE."
            _agree(both, _label(name), f"has {name}", advice)
    if any(run.meaning.phase == "training" for run in both):
        notes.add("Scores are returns of training episodes, not of evaluations")
    baseline = {fingerprint(run) for run in runs[0] if run.returns.min() < run.returns.max()}
    for run in runs[1]:
        if fingerprint(run) in baseline:
            notes.count("Runs that are in both arms", 1, run.name)


def _label(name: str) -> Callable[[Run], str | None]:
    return lambda run: run.meaning.labels.get(name)


def _unit(run: Run) -> str:
    return run.meaning.unit or "no steps"


def _check_scores(runs: list[Run], advice: str) -> None:
    _agree(
        runs,
        lambda run: "success" if columns.is_success(run.meaning.column) else "return",
        "measures",
        advice,
    )
    _agree(runs, lambda run: run.meaning.phase, "has scores from", advice)


def _agree(runs: list[Run], trait: Callable[[Run], str | None], verb: str, advice: str) -> None:
    examples = {value: run for run in reversed(runs) if (value := trait(run)) is not None}
    if len(examples) > 1:
        (one, first), (other, second) = list(examples.items())[-2:]
        raise LevergateError(
            f"{second.path} {verb} {other}, but {first.path} {verb} {one}. {advice}"
        )
