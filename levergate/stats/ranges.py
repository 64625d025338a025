"""What a task declares about its scores."""

from dataclasses import dataclass

from levergate.errors import LevergateError
from levergate.stats.arrays import is_finite_number


@dataclass(frozen=True)
class Share:
    """A score this far up each task's range, so that one threshold suits tasks of any length."""

    of_range: float

    def __post_init__(self) -> None:
        if not (is_finite_number(self.of_range) and 0 <= self.of_range <= 1):
            raise LevergateError(f"{self}: give a number from 0 to 1.")

    def on(self, task: str, scores: "ScoreRange | None") -> float:
        if scores is None or scores.high is None:
            raise LevergateError(f"{self} has no meaning on {task}, which has no highest score.")
        return scores.low + self.of_range * (scores.high - scores.low)


@dataclass(frozen=True)
class ScoreRange:
    """`low` is the score of a diverged seed; `ceiling` is the most the task really gives."""

    low: float
    high: float | None = None
    ceiling: float | None = None

    def __post_init__(self) -> None:
        tops = [top for top in (self.ceiling, self.high) if top is not None]
        if not all(map(is_finite_number, [self.low, *tops])):
            raise LevergateError(f"{self}: every bound must be a finite number.")
        if tops and not self.low < tops[0] <= tops[-1]:
            raise LevergateError(f"{self}: the bounds must satisfy low < ceiling <= high.")

    @property
    def best(self) -> float | None:
        return self.high if self.ceiling is None else self.ceiling

    @property
    def least_scale(self) -> float:
        """A tenth of the range, so that 2 against 1 out of 1,000 is not a doubling."""
        return 0.0 if self.high is None else (self.high - self.low) / 10
