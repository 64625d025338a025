"""Checks that finished runs are whole, and that the arms had the same steps and evaluations."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from levergate.arm import Budget, Run
from levergate.errors import LevergateError, short_path
from levergate.jobs import Job
from levergate.pilot import fingerprint_of
from levergate.stats import Curve
from levergate.stats.curves import OFF_GRID


class Finished(NamedTuple):
    job: Job
    run: Run
    curve: Curve

    @property
    def diverged(self) -> bool:
        return not np.isfinite(self.curve.returns).all()

    @property
    def end(self) -> int:
        return int(self.curve.steps[-1])


def load(job: Job, budget: Budget | None) -> Finished:
    run = job.slot.load()
    if budget and list(map(len, run.returns)) != [budget.episodes] * len(budget.evaluation_steps):
        raise LevergateError(
            f"{job}: the run is incomplete. Its budget is {len(budget.evaluation_steps)} "
            f"evaluations of {budget.episodes} episodes."
        )
    steps = budget.evaluation_steps if budget else run.steps
    return Finished(job, run, Curve(str(job.seed), np.array(steps), np.array(run.returns)))


def logged_budget(task: str, arms: Mapping[str, Sequence[Finished]], asked: int | None) -> int:
    """The steps that all these runs took, for arms whose budget only their logs can tell."""
    sound = {arm: [it for it in runs if not it.diverged] for arm, runs in arms.items()}
    runs = [run for each in sound.values() for run in each]
    if not runs:
        return asked or max(1, *(run.end for each in arms.values() for run in each))
    longest = max(runs, key=lambda run: run.end)
    if longest.end == 0:
        raise LevergateError(f"{longest.job}: its log has no score after step 0.")
    widest = max(int(np.diff(run.curve.steps).max(initial=0)) for run in runs)
    typical = [max(each, key=lambda run: run.end) for each in sound.values() if each]
    shortest = min(typical, key=lambda run: run.end)
    if _falls_short(shortest, longest, widest):
        raise _unmatched(task, "steps", [run.end for run in typical])
    for run in runs:
        if _falls_short(run, longest, widest):
            raise _incomplete(run, longest.end)
    if asked and asked - longest.end > max(OFF_GRID * asked, widest - 1):
        raise _incomplete(longest, asked)
    _check_evaluations(task, [each for each in sound.values() if each])
    _check_seeds_differ(task, list(sound.values()))
    return asked or longest.end


def _falls_short(run: Finished, longest: Finished, widest_gap: int) -> bool:
    """A log of whole episodes may end up to one of them early. One on a schedule may not."""
    missing, slack = longest.end - run.end, OFF_GRID * longest.end
    count = len(run.curve.steps)
    is_its_start = count < len(longest.curve.steps) and np.allclose(
        run.curve.steps, longest.curve.steps[:count], rtol=OFF_GRID
    )
    on_schedule = is_its_start or _is_evenly_spaced(run)
    return missing > slack and (on_schedule or missing > widest_gap)


def _is_evenly_spaced(run: Finished) -> bool:
    gaps = np.diff(run.curve.steps)
    return len(gaps) < 2 or bool(np.ptp(gaps) <= 0.1 * gaps.mean())


def _check_evaluations(task: str, arms: Sequence[Sequence[Finished]]) -> None:
    runs = [run for arm in arms for run in arm]
    compared: dict[str, list[object]] = {
        "episodes in each evaluation": [run.curve.returns.shape[1] for run in runs],
        "scores from": [run.run.facts.get("scores from") for run in runs],
        "steps counted as": [run.run.facts.get("steps counted as") for run in runs],
    }
    counts = [[len(run.curve.steps) for run in arm] for arm in arms]
    # Training episodes end where they will, so their number is no schedule.
    if all(map(_is_evenly_spaced, runs)):
        compared["evaluations"] = [count for arm in counts for count in arm]
    elif "training" not in compared["scores from"]:
        fixed = all(len(arm) > 1 and len(set(arm)) == 1 for arm in counts)
        least, most = min(map(min, counts)), max(map(max, counts))
        if (fixed or "evaluation" in compared["scores from"]) and most - least > 1:
            compared["evaluations"] = [count for arm in counts for count in arm]
    for name, values in compared.items():
        if len(distinct := [it for it in dict.fromkeys(values) if it is not None]) > 1:
            raise _unmatched(task, name, distinct)


def _check_seeds_differ(task: str, arms: Sequence[Sequence[Finished]]) -> None:
    prints = [[fingerprint_of(run.run) for run in arm] for arm in arms]
    if all(len(arm) > 1 and arm[0] and len(set(arm)) == 1 for arm in prints):
        raise LevergateError(
            f"On {task}, every seed of an arm gave the same curve, which is one run and no "
            "evidence. Does the trainer use {seed}?"
        )


def _unmatched(task: str, what: str, values: Sequence[object]) -> LevergateError:
    return LevergateError(
        f"The arms are unmatched on {task}: {what} {' against '.join(map(str, values))}."
    )


def _incomplete(run: Finished, budget: int) -> LevergateError:
    return LevergateError(
        f"{run.job}: the run is incomplete. Its log ends at step {run.end:,} of {budget:,}. "
        f"Delete {short_path(run.job.slot.folder)} to train it again."
    )
