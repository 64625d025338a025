"""What is left of an experiment, how long it should take, and what it could detect."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from levergate import matching
from levergate.errors import LevergateError
from levergate.jobs import Job
from levergate.measure import Claim
from levergate.runs import Jobs, Runs, flattened
from levergate.stats import Curve, Margin, compare_curves, detectable_gain
from levergate.stats.interval import MIN_SEEDS


@dataclass(frozen=True)
class Power:
    """The gain at which peak and final both win four times in five."""

    deviations: float | None  # between seeds. None if no gain would do.
    gain: float | None = None  # relative, once the spread is known
    spread: float | None = None  # of the baseline's final, relative to its mean
    runs: int = 0  # the fewest of any task that the spread rests on


@dataclass(frozen=True)
class Forecast:
    runs: Runs
    first_seed: int

    @cached_property
    def pilots(self) -> Jobs:
        return self.runs.pilots()

    def seeds(self, look: int) -> Jobs:
        return self.runs.seeds(self.first_seed, self.runs.plan.looks[look])

    def missing(self, *stages: Jobs) -> list[Job]:
        return [job for it in stages for job in flattened(it) if not job.slot.run_file.exists()]

    def seconds(self, jobs: Sequence[Job]) -> float | None:
        """Of one worker, less compiling. None if it cannot be said."""
        times = [self._pace[job.slot.identity["arm"], job.setting.task] for job in jobs]
        return None if None in times else sum(it or 0 for it in times)

    def wall_seconds(self, jobs: Sequence[Job]) -> float | None:
        """On a cluster, as if every job started at once."""
        if (total := self.seconds(jobs)) is None or not jobs:
            return total
        longest = max(self.seconds([job]) or 0 for job in jobs)
        return max(longest, total / (self.runs.runner.workers or math.inf))

    def check_size(self, most_hours: float) -> None:
        """Refuse what does not fit in memory, or would not reach its first look in time."""
        stages = [self.missing(self.pilots), self.missing(self.seeds(0))]
        jobs, platform = [job for stage in stages for job in stage], self.runs.platform
        for job in {job.program: job for job in jobs}.values():
            need = job.arm.estimate(job.setting, platform)
            if need and platform.memory and need.memory > platform.memory:
                raise LevergateError(
                    f"The {job.setting.profile} profile is too large for this machine: a run of "
                    f"{job.setting.task} needs about {need.memory / 2**30:.1f} GiB, and the "
                    f"{platform.facts['device']} has {platform.memory / 2**30:.1f}."
                )
        seconds = sum(self.wall_seconds(stage) or 0 for stage in stages)
        if seconds > 3600 * most_hours:
            raise LevergateError(
                f"The {jobs[0].setting.profile} profile is too large for this machine: "
                f"{len(jobs)} runs to the first look would take about {duration(seconds)} on the "
                f"{platform.facts['device']}. Use GPUs or a smaller profile, or raise "
                f"--gate-max-hours from {most_hours:g}."
            )

    def power(self, claims: Iterable[Claim], default: Margin) -> Power:
        """From the baseline's runs alone, so that it gives nothing of the result away."""
        plan = self.runs.plan
        curves = {task: self._baseline_curves(task) for task in plan.settings}
        fewest = min(map(len, curves.values()))
        if fewest < MIN_SEEDS:
            return Power(detectable_gain(plan.looks, 0.0, len(curves)))
        budgets = {task: int(max(it.steps[-1] for it in each)) for task, each in curves.items()}
        final = compare_curves(curves, curves, budgets=budgets, ranges=plan.ranges or None)["final"]
        # A margin of 100% is the scale against which a task's gains are judged.
        scales = {task: result.margin for task, result in final.at(1.0).tasks.items()}
        if not all(scales.values()):
            return Power(detectable_gain(plan.looks, 0.0, len(curves)))
        spreads = [np.std(final.scores[it]["baseline"], ddof=1) / scales[it] for it in scales]
        spread = max(float(np.sqrt(np.mean(np.square(spreads)))), 1e-6)
        margins = {claim.margin for claim in claims if claim.margin is not None} or {default}
        margin = max(
            np.mean([final.at(each)[task].margin / scales[task] for task in scales])
            for each in margins
        )
        found = detectable_gain(plan.looks, float(margin) / spread, len(curves))
        gain = None if found is None else found * spread
        if gain and len(curves) > 1:  # several tasks are each scaled by the mean of both arms
            gain = gain / (1 - gain / 2) if gain < 2 else None
        return Power(found if gain else None, gain, spread, fewest)

    def _finished(self, arm: str, task: str) -> list[matching.Finished]:
        stages = self.pilots, self.runs.seeds(0, self.runs.plan.looks[-1]), self.seeds(-1)
        jobs = {job.seed: job for stage in stages for job in stage[arm, task]}
        budget = self.runs.plan.budgets[task]
        return [matching.load(it, budget) for it in jobs.values() if it.slot.run_file.exists()]

    def _baseline_curves(self, task: str) -> list[Curve]:
        (untouched,) = set(self.runs.plan.arms) - {self.runs.plan.tested.arm}
        return [it.curve for it in self._finished(untouched, task) if not it.diverged]

    @cached_property
    def _pace(self) -> dict[tuple[str, str], float | None]:
        """Seconds a run: as measured on the arm, else on the other, else by its own estimate."""
        plan, paces = self.runs.plan, {}
        for task, setting in plan.settings.items():
            measured = {
                arm: [
                    it.run.facts["seconds"] for it in self._finished(arm, task) if not it.diverged
                ]
                for arm in plan.arms
            }
            for name, arm in plan.arms.items():
                estimate = arm.estimate(setting, self.runs.platform)
                known = measured[name] or [it for each in measured.values() for it in each]
                pace = min(known, default=estimate.seconds if estimate else None)
                paces[plan.declared[name], task] = pace
        return paces


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
