"""One step budget for all the runs of a task, so that no arm is judged on more experience."""

from statistics import median

import numpy as np

from levergate.errors import LevergateError
from levergate.logs.notes import Notes
from levergate.logs.run import Run
from levergate.stats.curves import OFF_GRID

Pair = tuple[list[Run], list[Run]]


def cut_to_budget(
    task: str, arms: Pair, asked: int | None, keep_short_runs: bool, notes: Notes
) -> tuple[Pair, int]:
    runs = [*arms[0], *arms[1]]
    if runs[0].meaning.unit is None:
        notes.add("The logs hold final scores only, so peak and area repeat final")
        return arms, 1
    _note_partial(runs, notes)
    # A diverged run takes the floor however early it stopped, so it shortens no other.
    sound = [run for run in runs if run.divergence is None] or runs
    shortest = min(sound, key=lambda run: run.end)
    ends = [min(run.end, asked or run.end) for run in sound]
    budget = max(ends) if keep_short_runs else min(ends)
    if budget == 0:
        raise LevergateError(f"{shortest.place(-1)}: no data after step 0 for {shortest.name}.")
    if budget < median(ends) / 2:
        raise LevergateError(
            f"{shortest.place(-1)}: seed {shortest.seed} ends at step {shortest.end}, and cutting "
            f"{task} there would discard over half of a typical run ({median(ends):.0f} steps). "
            f"Finish it, or pass --budget {shortest.end} or --keep-short-runs.{_unit_hint(arms)}"
        )
    limit = budget * (1 + OFF_GRID)
    if asked and max(ends) < asked * (1 - OFF_GRID):
        notes.add(f"No run reaches the budget of {asked} steps in", task)
    if hint := _unit_hint(arms):
        notes.add(hint.strip(" ."), task)
    for run in runs:
        if run.steps[0] > limit:
            raise LevergateError(
                f"{run.place(0)}: seed {run.seed} starts at step {run.steps[0]}, after {task}'s "
                f"budget of {budget}. Raise --budget, or pass --keep-short-runs."
            )
        if run.divergence and not run.until(limit).divergence:
            notes.add("Diverged only after the budget", run.divergence)
    for run in sound:
        if run.end < budget * (1 - OFF_GRID):
            notes.add("Short runs, kept whole", f"{run.name} ends at {run.end} of {budget}")
    if any(run.end > limit for run in runs):
        if budget == asked:
            notes.add(f"Runs were cut to the budget of {asked} steps")
        else:
            cause = f", where {shortest.name} ends" if budget < 0.9 * median(ends) else ""
            notes.add("Runs were cut to their task's common budget", f"{task} at {budget}{cause}")
    baseline, candidate = ([run.until(limit) for run in arm] for arm in arms)
    return (baseline, candidate), budget


def _unit_hint(arms: Pair) -> str:
    """Steps and decisions differ by the action repeat, which is at least two."""
    shorter, longer = sorted(([run.end for run in arm] for arm in arms), key=max)
    if min(longer) < 1.9 * max(shorter):
        return ""
    return (
        " One arm's runs are about twice as long or more; if the other counts decisions, convert "
        "it with --baseline-step-scale or --candidate-step-scale."
    )


def _note_partial(runs: list[Run], notes: Notes) -> None:
    """A run whose start is missing may have lost its peak, and its area covers other steps."""
    earliest = min(int(run.steps[0]) for run in runs)
    for run in runs:
        missing = run.steps[0] - earliest
        if missing > 0.2 * run.end and missing > 2 * np.diff(run.steps).max(initial=0):
            notes.add(
                "Partial runs, whose start is missing",
                f"seed {run.seed} starts at step {run.steps[0]} ({run.place(0)})",
            )
