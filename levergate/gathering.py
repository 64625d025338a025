"""Gathers an experiment's evidence by training: pilots first, then seeds, look by look."""

from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

import numpy as np

from levergate import equal_compute, matching
from levergate.arm import Effort, Run
from levergate.errors import LevergateError
from levergate.evidence import EQUAL_COMPUTE, Decision, Evidence, Look
from levergate.matching import Finished
from levergate.pilot import fingerprint_of, why_dead
from levergate.registry.signature import Signature
from levergate.runner import Batch
from levergate.runs import Jobs, Runs, flattened
from levergate.stats import Curve, ScoreRange, look_level
from levergate.stats.measures import final_score
from levergate.stats.sample import ARMS

Loaded = dict[tuple[str, str], list[Finished]]  # by arm and task


class Gathering:
    """Each stage can be queued early, so that workers stay busy while another is awaited."""

    def __init__(self, runs: Runs) -> None:
        self.runs, self._plan = runs, runs.plan
        self._queued: dict[frozenset[tuple[str, str]], Batch] = {}
        self._pilots: Loaded = {}
        self.evidence = Evidence(ranges=runs.plan.ranges, platform=runs.platform.facts)

    def queue(self, jobs: Jobs) -> Batch:
        key = frozenset(job.key for job in flattened(jobs))
        if key not in self._queued:
            self._queued[key] = self.runs.runner.submit(flattened(jobs))
        return self._queued[key]

    def finish(self, jobs: Jobs) -> Loaded:
        try:
            self.runs.runner.wait(self.queue(jobs))
        except LevergateError as error:
            file = self._plan.tested.file
            raise LevergateError(
                str(error) if file is None or file in str(error) else f"{file}: {error}"
            ) from error
        return {
            (arm, task): [matching.load(job, self._plan.of(arm).budgets[task]) for job in each]
            for (arm, task), each in jobs.items()
        }

    def gather_pilots(self) -> None:
        plan, tested = self._plan, self._plan.tested
        runs = self.finish(self.runs.pilots())
        self._note_budgets(runs)
        self._pilots = runs
        pairs = [
            pair
            for task in plan.settings
            for pair in zip(runs[tested.arm, task], runs[plan.untouched, task], strict=True)
        ]
        if all(own.diverged and not without.diverged for own, without in pairs):
            raise LevergateError(
                f"{tested.file + ': ' if tested.file else ''}every pilot with {tested.name} "
                "diverged, and none without it. Look for a NaN, such as the gradient of a norm at "
                "zero. If it diverges only sometimes, give the experiment more pilots."
            )
        self.evidence.dead = why_dead(tested.name, [(own.run, it.run) for own, it in pairs])
        runs = runs | self.finish(self.runs.references())
        for task in plan.settings:
            self.evidence.diagnostics[task] = {
                arm: _diagnostics(runs[arm, task], plan.of(arm).ranges.get(task))
                for arm in (*ARMS, *plan.references)
            }

    def baseline_curves(self) -> dict[str, list[Curve]]:
        """By task, of the pilots that give the power."""
        runs = self.finish(self.runs.baseline_pilots())
        return {task: [it.curve for it in each] for (_, task), each in runs.items()}

    @property
    def signature(self) -> Signature:
        plan = self._plan
        fingerprints = {
            arm: {
                task: fingerprint_of(self._pilots[arm, task][0].run) if self._pilots else None
                for task in plan.settings
            }
            for arm in plan.arms
        }
        return Signature(self.evidence.platform, plan.recipes, fingerprints, plan.tested.arm)

    def gather_seeds(self, first: int, decide: Callable[[int, float], Decision]) -> None:
        """`decide` takes a look's seed count and level, and reads `evidence`."""
        looks, evidence = self._plan.looks, self.evidence
        for index, seeds in enumerate(looks):
            evidence.curves, evidence.compute = {}, {}
            self.add_seeds(self.runs.seeds(first, seeds))
            alpha = look_level(looks, index)
            evidence.looks.append(Look(seeds, alpha, decide(seeds, alpha)))
            if evidence.looks[-1].decision != "continue":
                return

    def add_seeds(self, jobs: Jobs) -> None:
        runs = self.finish(jobs)
        self._note_budgets(runs)
        for arm in self._plan.arms:
            for task in self._plan.settings:
                self._note_runs(arm, task, runs[arm, task])

    def add_probes(self, jobs: Jobs) -> None:
        """Only the first seed of each arm and task keeps the data for its figures."""
        self.finish(jobs)
        for (arm, task), each in jobs.items():
            results = [it.slot.load_diagnostics(it.key[1]) for it in each]
            for result in results[1:]:
                result.pop("figures", None)
            self.evidence.probes.setdefault(task, {})[arm] = results

    def gather_equal_compute(self, first: int, seeds: int) -> None:
        """The baseline again, with as many FLOPs as the candidate took on each task."""
        compute = self.evidence.compute
        efforts = {
            task: equal_compute.effort_to_match(arms["baseline"], arms["candidate"])
            for task, arms in compute.items()
        }
        self._add_efforts(efforts, first, seeds)
        # An agent with no planner samples to add gets updates in their place.
        for task, arms in compute.items():
            efforts[task] = equal_compute.topped_up(efforts[task], arms)
        self._add_efforts(efforts, first, seeds)
        for task, arms in compute.items():
            if equal_compute.topped_up(efforts[task], arms) != efforts[task]:
                raise LevergateError(
                    f"On {task}, the baseline cannot spend the candidate's FLOPs: it took "
                    f"{arms[EQUAL_COMPUTE]['flops']:.3g} of {arms['candidate']['flops']:.3g}."
                )

    def _add_efforts(self, efforts: dict[str, Effort], first: int, seeds: int) -> None:
        jobs = {
            (EQUAL_COMPUTE, task): self.runs.baseline_with(effort, task, first, seeds)
            for task, effort in efforts.items()
        }
        for (arm, task), runs in self.finish(jobs).items():
            self._note_runs(arm, task, runs)

    def _note_budgets(self, runs: Loaded) -> None:
        for task, budget in self._plan.budgets.items():
            arms = {
                arm: [*self._pilots.get((arm, task), ()), *runs[arm, task]]
                for arm in self._plan.arms
            }
            asked = self._plan.settings[task].steps
            steps = budget.steps if budget else matching.logged_budget(task, arms, asked)
            self.evidence.budgets[task] = steps

    def _note_runs(self, arm: str, task: str, runs: Sequence[Finished]) -> None:
        self.evidence.curves.setdefault(arm, {})[task] = [it.curve for it in runs]
        job, run = runs[0].job, runs[0].run
        counts: dict[str, Any] = {"steps": self.evidence.budgets[task]}
        if budget := job.arm.budget(job.setting):
            counts |= {"decisions": budget.decisions, "updates": budget.updates}
        # The median, since some runs also paid for a compile.
        seconds = round(median(it.run.facts["seconds"] for it in runs), 2)
        counts |= run.facts | _flops(run) | {"seconds": seconds}
        self.evidence.compute.setdefault(task, {})[arm] = counts


def _flops(run: Run) -> dict[str, float]:
    parts = {f"{use}_flops": count for use, count in run.flops.items()}
    return {"flops": sum(parts.values()), **parts} if parts else {}


def _returns(curve: Curve, scores: ScoreRange | None) -> dict[str, float]:
    found = {"last_return": float(np.mean(curve.returns[-1]))}
    if scores and scores.high is not None:
        found["final_share"] = (final_score(curve) - scores.low) / (scores.high - scores.low)
    return found


def _diagnostics(pilots: Sequence[Finished], scores: ScoreRange | None) -> dict[str, list[float]]:
    seeds = [
        _returns(curve, scores) | run.diagnostics | job.slot.load_diagnostics(job.diagnosis.key)
        for job, run, curve in pilots
        if job.diagnosis
    ]
    return {name: [seed[name] for seed in seeds] for name in seeds[0]}
