"""The smallest gain worth having."""

from dataclasses import dataclass

from levergate.errors import LevergateError
from levergate.stats.arrays import is_finite_number
from levergate.stats.sample import Sample


@dataclass(frozen=True)
class Absolute:
    """A gain of this many points of return."""

    points: float

    def __post_init__(self) -> None:
        if not is_finite_number(self.points) or self.points < 0:
            raise LevergateError(f"Margin {self}: points must be a number, zero or more.")


@dataclass(frozen=True)
class Ratio:
    """A candidate mean of this many times the baseline's."""

    times: float

    def __post_init__(self) -> None:
        if not is_finite_number(self.times) or self.times < 1:
            raise LevergateError(f"Margin {self}: times must be a number, 1 or more.")


Margin = float | Absolute | Ratio


def check_margin(margin: Margin) -> None:
    if not isinstance(margin, Absolute | Ratio) and not (is_finite_number(margin) and margin >= 0):
        raise LevergateError(
            f"Margin {margin!r}: give a share of the baseline's mean such as 0.10, "
            "Absolute(points) or Ratio(times)."
        )


def margin_points(margin: Margin, sample: Sample) -> float:
    """δ in the task's own units."""
    if isinstance(margin, Absolute):
        return float(margin.points)
    mean = float(sample.baseline.mean())
    reference = max(abs(mean), sample.least_scale)
    if not isinstance(margin, Ratio):
        return float(margin) * reference
    if mean < 0:
        raise LevergateError(
            f"{margin} has no meaning on task {sample.task}, whose baseline mean is negative "
            f"({mean:.4g}). Use a relative or an Absolute margin."
        )
    return (margin.times - 1) * reference
