"""What is left of an experiment, and how long it should take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from levergate import matching
from levergate.errors import LevergateError
from levergate.jobs import Job
from levergate.report.formats import counted
from levergate.runs import Jobs, Runs, flattened
from levergate.stats import Curve


@dataclass(frozen=True)
class Forecast:
    runs: Runs
    first_seed: int
    states_power: bool  # for which more of the baseline's pilots run first

    @cached_property
    def pilots(self) -> Jobs:
        """Of every kind."""
        own = self.runs.pilots()
        more = self.runs.baseline_pilots() if self.states_power else {}
        longest = {place: max(more.get(place, []), jobs, key=len) for place, jobs in own.items()}
        return longest | self.runs.references()

    def seeds(self, look: int) -> Jobs:
        return self.runs.seeds(self.first_seed, self.runs.plan.looks[look])

    def missing(self, stage: Jobs) -> list[Job]:
        """Each run once, since a reference may be one of the arms."""
        runs = {job.slot.folder: job for job in flattened(stage)}
        return [job for job in runs.values() if not job.slot.run_file.exists()]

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

    @property
    def baseline_curves(self) -> dict[str, list[Curve]]:
        """By task, of every finished run that lacks the lever."""
        plan = self.runs.plan
        return {
            it: [run.curve for run in self._finished[plan.untouched, it]] for it in plan.settings
        }

    @cached_property
    def _finished(self) -> dict[tuple[str, str], list[matching.Finished]]:
        """By arm and task, less those that diverged."""
        plan, found = self.runs.plan, {}
        stages = self.runs.baseline_pilots(), self.runs.seeds(0, plan.looks[-1]), self.seeds(-1)
        for (arm, task), pilots in self.runs.pilots().items():
            jobs = [*pilots, *(job for stage in stages for job in stage.get((arm, task), ()))]
            stored = {job.seed: job for job in jobs if job.slot.run_file.exists()}
            runs = [matching.load(job, plan.budgets[task]) for job in stored.values()]
            found[arm, task] = [run for run in runs if not run.diverged]
        return found

    @cached_property
    def _pace(self) -> dict[tuple[str, str], float | None]:
        """Seconds a run: as measured on the arm, else on the other, else by its own estimate."""
        plan, paces = self.runs.plan, {}
        for task, setting in plan.settings.items():
            measured = {
                arm: [it.run.facts["seconds"] for it in self._finished.get((arm, task), ())]
                for arm in plan.arms
            }
            for name, arm in plan.arms.items():
                estimate = arm.estimate(setting, self.runs.platform)
                known = measured[name] or [it for each in measured.values() for it in each]
                pace = min(known, default=estimate.seconds if estimate else None)
                paces[plan.declared[name], task] = pace
        for job in flattened(self.runs.references()):
            estimate = job.arm.estimate(job.setting, self.runs.platform)
            place = job.slot.identity["arm"], job.setting.task
            paces.setdefault(place, estimate.seconds if estimate else None)
        return paces


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return counted(round(seconds), "second")
