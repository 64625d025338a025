"""Gathers an experiment's evidence by training: pilots first, then seeds, look by look."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from levergate.arm import Run
from levergate.errors import LevergateError
from levergate.evidence import Decision, Evidence, Look
from levergate.identity import file_of
from levergate.jobs import Diagnosis, Job
from levergate.pilot import why_dead
from levergate.plan import Plan
from levergate.runner import Batch, Runner
from levergate.sources import digest
from levergate.stats import Curve, look_level
from levergate.stats.sample import ARMS

FIRST_PILOT_SEED = 1_000_000  # far from the confirmatory seeds, which count from 0

Jobs = dict[tuple[str, str], list[Job]]  # by arm and task


class Gathering:
    """Each stage can be queued early, so that workers stay busy while another is awaited."""

    def __init__(self, plan: Plan, runner: Runner) -> None:
        self._plan, self._runner = plan, runner
        self._queued: dict[range, tuple[Jobs, Batch]] = {}
        self._pilot_seeds = range(FIRST_PILOT_SEED, FIRST_PILOT_SEED + plan.pilots)
        self.evidence = Evidence(
            budgets={task: budget.steps for task, budget in plan.budgets.items()},
            ranges={task: it.scores for task, it in plan.budgets.items() if it.scores},
            platform=runner.platform(plan.arms["baseline"]).facts,
        )

    def queue_pilots(self) -> None:
        self._queue(self._pilot_seeds)

    def queue_seeds(self) -> None:
        self._queue(range(self._plan.looks[0]))

    def gather_pilots(self) -> None:
        plan, jobs = self._plan, self._await(self._pilot_seeds)
        runs = {place: [self._load(job) for job in each] for place, each in jobs.items()}
        for task in plan.settings:
            self.evidence.diagnostics[task] = {
                arm: _diagnostics(jobs[arm, task], runs[arm, task]) for arm in ARMS
            }
        (other,) = set(ARMS) - {plan.lever_arm}
        pairs = [
            pair
            for task in plan.settings
            for pair in zip(runs[plan.lever_arm, task], runs[other, task], strict=True)
        ]
        if all(_diverged(own) and not _diverged(without) for own, without in pairs):
            raise LevergateError(
                f"{file_of(plan.lever)}: every pilot with {type(plan.lever).__name__} diverged, "
                "and none without it. Look for a NaN, such as the gradient of a norm at zero. "
                "If it diverges only sometimes, give the experiment more pilots."
            )
        self.evidence.dead = why_dead(type(plan.lever).__name__, pairs)

    def gather_seeds(self, decide: Callable[[int, float], Decision]) -> None:
        """`decide` takes a look's seed count and level, and reads `evidence`."""
        plan, evidence = self._plan, self.evidence
        for index, seeds in enumerate(plan.looks):
            for (arm, task), jobs in self._await(range(seeds)).items():
                runs = [self._load(job) for job in jobs]
                steps = np.array(plan.budgets[task].evaluation_steps)
                evidence.curves.setdefault(arm, {})[task] = [
                    Curve(str(job.seed), steps, np.array(run.returns))
                    for job, run in zip(jobs, runs, strict=True)
                ]
                evidence.compute.setdefault(task, {})[arm] = self._compute(task, runs)
            alpha = look_level(plan.looks, index)
            evidence.looks.append(Look(seeds, alpha, decide(seeds, alpha)))
            if evidence.looks[-1].decision != "continue":
                return

    def _queue(self, seeds: range) -> tuple[Jobs, Batch]:
        if seeds not in self._queued:
            # The candidate goes first: a fault in its hooks then shows before compute is spent.
            jobs = {
                (arm, task): self._jobs(arm, task, seeds)
                for task in self._plan.settings
                for arm in reversed(ARMS)
            }
            batch = self._runner.submit(job for each in jobs.values() for job in each)
            self._queued[seeds] = dict(sorted(jobs.items(), key=lambda it: it[0][0])), batch
        return self._queued[seeds]

    def _await(self, seeds: range) -> Jobs:
        jobs, batch = self._queue(seeds)
        try:
            self._runner.wait(batch)
        except LevergateError as error:
            file = file_of(self._plan.lever)
            raise LevergateError(
                str(error) if file in str(error) else f"{file}: {error}"
            ) from error
        return jobs

    def _jobs(self, arm: str, task: str, seeds: range) -> list[Job]:
        plan, diagnosis = self._plan, None
        if seeds == self._pilot_seeds:
            (other,) = set(ARMS) - {arm}
            levers = (*plan.arms[arm].describe().levers, *plan.arms[other].describe().levers)
            diagnosis = Diagnosis(
                digest([plan.code[other], plan.declared[other]]), partial(_diagnose, levers)
            )
        identity = plan.identity(arm, task) | {"platform": self.evidence.platform}
        slots = {
            seed: self._runner.store.slot(digest([identity, seed]), identity | {"seed": seed})
            for seed in seeds
        }
        return [
            Job(plan.arms[arm], plan.settings[task], seed, slot, diagnosis)
            for seed, slot in slots.items()
        ]

    def _load(self, job: Job) -> Run:
        run, budget = job.slot.load(), self._plan.budgets[job.setting.task]
        if [len(scores) for scores in run.returns] != [budget.episodes] * len(
            budget.evaluation_steps
        ):
            raise LevergateError(
                f"{job}: the run is incomplete. Its budget is {len(budget.evaluation_steps)} "
                f"evaluations of {budget.episodes} episodes."
            )
        return run

    def _compute(self, task: str, runs: list[Run]) -> dict[str, Any]:
        budget = self._plan.budgets[task]
        counts = {"steps": budget.steps, "decisions": budget.decisions, "updates": budget.updates}
        # The median, since some runs also paid for a compile.
        seconds = round(median(run.facts["seconds"] for run in runs), 2)
        return counts | runs[0].facts | {"seconds": seconds}


def _diagnose(levers: Any, arm: Any, setting: Any, folder: Any) -> Any:
    return arm.diagnose(setting, folder, levers)


def _diverged(run: Run) -> bool:
    return not np.isfinite(run.returns).all()


def _diagnostics(jobs: list[Job], runs: list[Run]) -> dict[str, list[float]]:
    seeds = [
        {"last_return": float(np.mean(run.returns[-1]))}
        | run.diagnostics
        | job.slot.load_diagnostics(job.diagnosis.key)
        for job, run in zip(jobs, runs, strict=True)
        if job.diagnosis
    ]
    return {name: [seed[name] for seed in seeds] for name in seeds[0]}
