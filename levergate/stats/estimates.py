"""The intervals of a comparison: the costly part, which no margin changes."""

from collections import defaultdict
from collections.abc import Sequence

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
        self.by_task = self._task_intervals(self.samples)
        if self._is_handicapped(self.samples):
            handicapped = self._task_intervals(_handicapped(self.samples))
            self.by_task = {
                task: interval.covering(handicapped[task])
                for task, interval in self.by_task.items()
            }
        self._relative: dict[tuple[str, ...], Interval] = {}

    def relative(self, samples: Sequence[Sample]) -> Interval:
        """The relative gain over these tasks, whatever their order."""
        samples = sorted(samples, key=lambda sample: sample.task)
        tasks = tuple(sample.task for sample in samples)
        if tasks not in self._relative:
            interval = self._overall_interval(samples)
            if self._is_handicapped(samples):
                interval = interval.covering(self._overall_interval(_handicapped(samples)))
            self._relative[tasks] = interval
        return self._relative[tasks]

    def _is_handicapped(self, samples: Sequence[Sample]) -> bool:
        return self.calibrated and any(sample.handicapped for sample in samples)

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


def _handicapped(samples: Sequence[Sample]) -> list[Sample]:
    return [sample.handicapped or sample for sample in samples]
