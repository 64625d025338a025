"""The smallest gain worth having."""

from dataclasses import dataclass, replace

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

_LARGE_SHARE = 0.25


def check_margin(margin: Margin) -> None:
    if not isinstance(margin, Absolute | Ratio) and not (is_finite_number(margin) and margin >= 0):
        raise LevergateError(
            f"Margin {margin!r}: give a share of the baseline's mean such as 0.10, "
            "Absolute(points) or Ratio(times)."
        )


def check_stated_margin(margin: Margin) -> None:
    """In a gate file, where 10 is likelier to mean per cent or points than eleven times as much."""
    check_margin(margin)
    if isinstance(margin, int) and margin >= 1:
        raise LevergateError(
            f"Margin {margin} is a gain of {margin:,.0%}. Write {margin / 100:g} for {margin}%, "
            f"Absolute({margin}) for points, or Ratio({margin + 1}) if you mean it."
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


def is_large_share(margin: Margin) -> bool:
    """Whether δ carries enough of the baseline's own error to matter."""
    if isinstance(margin, Absolute):
        return False
    return (margin.times - 1 if isinstance(margin, Ratio) else margin) > _LARGE_SHARE


def raised_by(margin: Margin, sample: Sample) -> Sample:
    """The sample with a baseline that has gained the margin, seed by seed."""
    mean = sample.baseline.mean()
    shares = sample.baseline / mean if abs(mean) > sample.least_scale else 1.0
    return replace(
        sample,
        baseline=sample.baseline + margin_points(margin, sample) * shares,
        handicapped=None,
        maxima=None,
    )
