"""Two arms compared on one measure: what a gate asserts on."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from levergate.errors import LevergateError
from levergate.stats.arrays import is_finite_number
from levergate.stats.estimates import Estimates
from levergate.stats.interval import ALPHA
from levergate.stats.margins import Margin, check_margin
from levergate.stats.proportions import Solved, excess_p_value, judge_solved
from levergate.stats.ranges import Share
from levergate.stats.results import Result, overall_result, task_result
from levergate.stats.sample import ARMS, Sample
from levergate.stats.share import wins_enough
from levergate.stats.summary import summarise


@dataclass(frozen=True)
class Comparison:
    """Results per task and overall. With one task, `overall` is that task's result."""

    overall: Result
    tasks: Mapping[str, Result] = field(repr=False)
    margin: Margin
    _estimates: Estimates = field(repr=False, compare=False)

    @classmethod
    def judge(cls, estimates: Estimates, margin: Margin) -> Self:
        check_margin(margin)
        tasks = {one.task: task_result(one, estimates, margin) for one in estimates.samples}
        if len(tasks) == 1:
            return cls(next(iter(tasks.values())), tasks, margin, estimates)
        return cls(overall_result(tasks, estimates, margin), tasks, margin, estimates)

    def at(self, margin: Margin) -> Self:
        """The same intervals, judged at another margin."""
        check_margin(margin)
        return self if margin == self.margin else self.judge(self._estimates, margin)

    def __getitem__(self, task: str) -> Result:
        if task not in self.tasks:
            raise LevergateError(f"No task {task!r}. The tasks are {', '.join(self.tasks)}.")
        return self.tasks[task]

    def __bool__(self) -> bool:
        raise LevergateError("A comparison is neither true nor false. Assert on .wins().")

    @property
    def difference(self) -> float:
        return self.overall.difference

    @property
    def low(self) -> float | None:
        return self.overall.low

    @property
    def high(self) -> float | None:
        return self.overall.high

    @property
    def verdict(self) -> str:
        return self.overall.verdict

    @property
    def alpha(self) -> float:
        return self._estimates.alpha

    @property
    def method(self) -> str:
        return self._estimates.method

    @property
    def calibrated(self) -> bool:
        return self._estimates.calibrated

    @property
    def scores(self) -> dict[str, dict[str, list[float]]]:
        return {sample.task: _scores(sample) for sample in self._estimates.samples}

    @property
    def harmed(self) -> tuple[str, ...]:
        return tuple(task for task, result in self.tasks.items() if result.verdict == "harmful")

    @property
    def diverges_more(self) -> bool:
        """Whether the candidate diverges significantly more often than the baseline."""
        p_value = excess_p_value(
            (
                len(sample.diverged["baseline"]),
                len(sample.baseline),
                len(sample.diverged["candidate"]),
                len(sample.candidate),
            )
            for sample in self._estimates.samples
        )
        # An interim look's stricter level is there to make a win harder, not this guard weaker.
        return p_value <= max(self.alpha, ALPHA)

    @property
    def notes(self) -> tuple[str, ...]:
        """What concerns the whole comparison. Each result has notes of its own."""
        notes = []
        if not self.calibrated:
            notes.append("Uncalibrated: the percentile interval is too narrow at few seeds.")
        if self.harmed and len(self.tasks) > 1:
            notes.append(f"Harmful on {', '.join(self.harmed)}.")
        if self.diverges_more:
            notes.append("The candidate diverges significantly more often than the baseline.")
        return tuple(notes)

    def wins(
        self,
        by: Margin | None = None,
        on: float | None = None,
        allow_harm: bool = False,
        allow_divergence: bool = False,
    ) -> bool:
        """A win overall or, with `on`, on a share (0.75) or a count (3) of the tasks.

        A task that is harmed at either the comparison's margin or `by` vetoes it, so asking for
        a larger gain never excuses a loss. So does a candidate that diverges more often.
        """
        judged = self if by is None else self.at(by)
        won = judged.verdict == "win" if on is None else self._enough(judged.tasks, on)
        return (
            won
            and (allow_harm or not (self.harmed or judged.harmed))
            and (allow_divergence or not self.diverges_more)
        )

    def solved(self, above: float | Share) -> dict[str, Solved]:
        """For each task, how many seeds of each arm score strictly above a threshold."""
        if not (isinstance(above, Share) or is_finite_number(above)):
            raise LevergateError(f"above={above!r}: give the score that counts as solved.")
        return {it.task: _solved(it, above, self.alpha) for it in self._estimates.samples}

    def solves_more(self, above: float | Share, on: float | None = None) -> bool:
        """More seeds solved, over all tasks or `on` some, and significantly fewer on none."""
        tasks = self.solved(above)
        tables = [(s.baseline, s.n_baseline, s.candidate, s.n_candidate) for s in tasks.values()]
        won = excess_p_value(tables) <= self.alpha if on is None else self._enough(tasks, on)
        return won and all(task.verdict != "harmful" for task in tasks.values())

    def to_json(self) -> dict[str, Any]:
        samples = self._estimates.samples
        tasks = {
            sample.task: _result_json(self.tasks[sample.task]) | _sample_json(sample)
            for sample in samples
        }
        return {
            "overall": _result_json(self.overall),
            "tasks": tasks,
            "alpha": self.alpha,
            "method": self.method,
            "calibrated": self.calibrated,
            "harmed": list(self.harmed),
            "notes": list(self.notes),
            "summary": summarise(samples),
        }

    def _enough(self, tasks: Mapping[str, Result | Solved], on: float) -> bool:
        winners = [task.p_value or 0.0 for task in tasks.values() if task.verdict == "win"]
        return wins_enough(winners, len(tasks), on, self.alpha)


def _solved(sample: Sample, above: float | Share, alpha: float) -> Solved:
    bar = above.on(sample.task, sample.score_range) if isinstance(above, Share) else above
    baseline, candidate = (int(np.sum(it > bar)) for it in (sample.baseline, sample.candidate))
    return judge_solved(baseline, len(sample.baseline), candidate, len(sample.candidate), alpha)


def _scores(sample: Sample) -> dict[str, list[float]]:
    return {"baseline": sample.baseline.tolist(), "candidate": sample.candidate.tolist()}


def _result_json(result: Result) -> dict[str, Any]:
    return asdict(result) | {"notes": list(result.notes)}


def _sample_json(sample: Sample) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "scores": _scores(sample),
        "diverged": {arm: list(sample.diverged[arm]) for arm in ARMS},
    }
    if sample.plain_maximum is not None:
        fields["plain_maximum"] = dict(sample.plain_maximum)
    return fields
