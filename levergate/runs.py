"""Where each of a plan's runs is in the store, finished or not."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from levergate.arm import Arm, Effort, Setting
from levergate.jobs import PILOT_SEEDS, Diagnosis, Job
from levergate.plan import Plan
from levergate.probing import probing
from levergate.registry.signature import Recipes
from levergate.runner import Runner
from levergate.sources import digest
from levergate.stats.interval import MIN_SEEDS

# Confirmatory seeds count from 0, and each later attempt's from the next thousand.
# What never locks has seeds of its own, so that it shows nothing of what will.
FIRST_DEBUG_SEED, FIRST_CONTROL_SEED = 2_000_000, 3_000_000

Jobs = dict[tuple[str, str], list[Job]]  # by arm and task
_USUAL = Effort()


class Runs:
    def __init__(self, plan: Plan, runner: Runner) -> None:
        self.plan, self.runner = plan, runner
        # Each replication above 0 has runs of its own, so that it really trains.
        self.replication = self.pilots_replication = 0
        self.platform = runner.platform(next(iter(plan.arms.values())))
        self.earlier: Sequence[Recipes] = ()  # of code that is known to behave the same

    def pilots(self) -> Jobs:
        seeds = PILOT_SEEDS[: self.plan.pilots]
        return {
            (arm, task): self._jobs(arm, task, seeds, (), self._diagnosis(arm))
            for arm, task in self._places()
        }

    def probed_pilots(self, arm: str) -> Jobs:
        seeds, tasks = PILOT_SEEDS[: self.plan.pilots], self.plan.settings
        return {(arm, task): self._jobs(arm, task, seeds, (), probing(None)) for task in tasks}

    def references(self) -> Jobs:
        """The pilots of the arms that only a mechanism check reads."""
        each = [Runs(plan, self.runner) for plan in self.plan.references.values()]
        for runs in each:
            runs.pilots_replication = self.pilots_replication
        return {place: jobs for runs in each for place, jobs in runs.pilots().items()}

    def baseline_pilots(self) -> Jobs:
        """Those whose spread gives the power, if there are enough. Nothing is measured on them."""
        plan = self.plan
        if plan.baseline_pilots < MIN_SEEDS:
            return {}
        arm, seeds = plan.untouched, PILOT_SEEDS[: plan.baseline_pilots]
        return {(arm, task): self._jobs(arm, task, seeds, (), None) for task in plan.settings}

    def seeds(self, first: int, count: int, diagnosis: Diagnosis | None = None) -> Jobs:
        seeds = range(first, first + count)
        return {
            (arm, task): self._jobs(arm, task, seeds, self.earlier, diagnosis)
            for arm, task in self._places()
        }

    def baseline_with(self, effort: Effort, task: str, first: int, count: int) -> list[Job]:
        return self._jobs("baseline", task, range(first, first + count), self.earlier, None, effort)

    def stored_since(self, first: int) -> float | None:
        """When the lever's arm first finished one of an attempt's seeds."""
        jobs = self.seeds(first, self.plan.looks[-1])
        files = [
            job.slot.run_file
            for task in self.plan.settings
            for job in jobs[self.plan.tested.arm, task]
        ]
        return min((it.stat().st_mtime for it in files if it.exists()), default=None)

    def _places(self) -> list[tuple[str, str]]:
        """The candidate goes first: a fault in its hooks then shows before compute is spent."""
        return [(arm, task) for task in self.plan.settings for arm in reversed(self.plan.arms)]

    def _jobs(
        self,
        arm: str,
        task: str,
        seeds: Iterable[int],
        earlier: Sequence[Recipes],
        diagnosis: Diagnosis | None,
        effort: Effort = _USUAL,
    ) -> list[Job]:
        plan, platform = self.plan, self.platform.facts
        identity = plan.identities[arm][task] | {"platform": platform}
        if effort != _USUAL:
            identity |= {"arm": f"{identity['arm']} with equal compute"}
        setting = replace(plan.settings[task], effort=effort)
        jobs = []
        for seed in seeds:
            replication = self.pilots_replication if seed in PILOT_SEEDS else self.replication
            slots = [
                self.runner.store.slot(
                    digest([recipes[arm][task], effort, platform, seed, replication]),
                    identity | {"seed": seed},
                )
                for recipes in (*earlier, plan.recipes)
            ]
            slot = next((it for it in slots[:-1] if it.run_file.exists()), slots[-1])
            jobs.append(Job(plan.arms[arm], setting, seed, slot, diagnosis))
        return jobs

    def _diagnosis(self, arm: str) -> Diagnosis:
        """Each arm is measured with its own levers' diagnostics, and then the other's."""
        others = [name for name in self.plan.arms if name != arm]
        arms = [self.plan.arms[name] for name in (arm, *others)]
        levers = tuple(lever for each in arms for lever in each.describe().levers)
        key = digest([[self.plan.code[name], self.plan.declared[name]] for name in others])
        return Diagnosis(key, partial(_diagnose, levers))


def flattened(jobs: Jobs) -> list[Job]:
    return [job for each in jobs.values() for job in each]


def _diagnose(levers: tuple[Any, ...], arm: Arm, setting: Setting, folder: Path) -> dict[str, Any]:
    return arm.diagnose(setting, folder, levers)
