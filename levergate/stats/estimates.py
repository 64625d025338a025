"""The intervals of a comparison: the costly part, which no margin changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from levergate.errors import LevergateError
from levergate.stats.interval import Interval, check_alpha
from levergate.stats.methods import METHODS
from levergate.stats.one_task import task_interval
from levergate.stats.sample import ARMS, Sample
from levergate.stats.several_tasks import overall_interval

MAX_SCORES = 20_000


class Estimates:
    def __init__(self, samples: Sequence[Sample], alpha: float, method: str) -> None:
        check_alpha(alpha)
        if method not in METHODS:
            raise LevergateError(f"method={method!r}: choose {' or '.join(METHODS)}.")
        for arm in ARMS:
            if (count := sum(len(getattr(sample, arm)) for sample in samples)) > MAX_SCORES:
                raise LevergateError(
                    f"The {arm} has {count:,} runs over all tasks; the limit is {MAX_SCORES:,}."
                )
        self.samples, self.alpha, self.method = tuple(samples), float(alpha), method
        self.calibrated = method == "guarded"
        self.handicapped = self._of([sample.handicapped for sample in samples])
        self.maxima = self._of([sample.maxima for sample in samples])
        self.by_task = self._task_intervals(self.samples)
        for task, interval in self.by_task.items():
            if self.handicapped:
                interval = interval.covering(self.handicapped.by_task[task])
            if self.maxima:
                interval = interval.reaching(self.maxima.by_task[task].difference)
            self.by_task[task] = interval
        self._relative: dict[tuple[str, ...], Interval] = {}

    def relative(self, samples: Sequence[Sample]) -> Interval:
        """The relative gain over these tasks, whatever their order."""
        tasks = tuple(sorted(sample.task for sample in samples))
        if tasks not in self._relative:
            own = {sample.task: sample for sample in self.samples}
            interval = self._overall_interval([own[task] for task in tasks])
            if self.handicapped:
                interval = interval.covering(self.handicapped.relative(samples))
            if self.maxima:
                interval = interval.reaching(self.maxima.relative(samples).difference)
            self._relative[tasks] = interval
        return self._relative[tasks]

    def _of(self, others: Sequence[Sample | None]) -> "Estimates | None":
        """Of other scores of the same runs. A task that has none keeps its own."""
        if not (self.calibrated and any(others)):
            return None
        samples = [
            other or replace(sample, handicapped=None, maxima=None)
            for other, sample in zip(others, self.samples, strict=True)
        ]
        return Estimates(samples, self.alpha, self.method)

    def _overall_interval(self, samples: Sequence[Sample]) -> Interval:
        return overall_interval(
            [sample.baseline[None] for sample in samples],
            [sample.candidate[None] for sample in samples],
            self.alpha,
            self.method,
            [sample.least_scale for sample in samples],
        )

    def _task_intervals(self, samples: Sequence[Sample]) -> dict[str, Interval]:
        by_shape = defaultdict(list)
        for sample in samples:
            by_shape[len(sample.baseline), len(sample.candidate)].append(sample)
        intervals: dict[str, Interval] = {}
        for group in by_shape.values():
            stacked = task_interval(
                np.stack([sample.baseline for sample in group]),
                np.stack([sample.candidate for sample in group]),
                self.alpha,
                self.method,
            )
            intervals |= {sample.task: stacked[row : row + 1] for row, sample in enumerate(group)}
        return intervals
