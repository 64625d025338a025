"""Linear axes with round ticks, and the frame of a two-axis chart."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup

from levergate.report.figures.svg import element

CHART_SIZE = (360, 216)
CHART_LEFT, CHART_RIGHT = 52, 346
_TOP, _BOTTOM = 10, 180


@dataclass(frozen=True)
class Axis:
    """Maps `low`..`high`, in the data's units, onto `start`..`end` in the figure's."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def covering(
        cls, values: Iterable[float], start: float, end: float, padding: float = 0.05
    ) -> "Axis":
        """The axis that holds `values`, with `padding` of their span spare at each end."""
        values = list(values) or [0.0]
        low, high = min(values), max(values)
        constant = math.isclose(low, high, abs_tol=1e-300)
        spare = (abs(low) / 10 or 1.0) if constant else (high - low) * padding
        return cls(low - spare, high + spare, start, end)

    def place(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self, most: int = 6) -> list[float]:
        """At most `most` multiples of 1, 2 or 5 times a power of ten."""
        rough = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(each * power for each in (1, 2, 5, 10, 20) if each * power > rough * 1.000001)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [index * step for index in range(first, last + 1)]


def tick_label(value: float) -> str:
    """`0.25`, `800`, `20k`, `1.5M`."""
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if unit <= abs(value) < 1e3 * unit and len(short := f"{value / unit:.10g}") <= 5:
            return short + suffix
    return f"{value:.10g}"


def chart_axes(xs: Iterable[float], ys: Iterable[float]) -> tuple[Axis, Axis]:
    """The horizontal and vertical axes of a chart of `CHART_SIZE`."""
    x = Axis.covering(xs, CHART_LEFT, CHART_RIGHT, padding=0.02)
    return x, Axis.covering(ys, _BOTTOM, _TOP)


def chart_frame(x: Axis, y: Axis, x_title: str, y_title: str) -> list[Markup]:
    """Grid lines, tick labels and titles."""
    grid = "".join(f"M{CHART_LEFT} {y.place(tick):.1f}H{CHART_RIGHT}" for tick in y.ticks())
    return [
        element("path", "grid", d=grid),
        *bottom_ruler(x, _BOTTOM, x_title),
        *(
            element("text", "end", tick_label(tick), x=CHART_LEFT - 5, y=y.place(tick) + 3.5)
            for tick in y.ticks()
        ),
        element(
            "text", "middle", y_title, transform=f"translate(10 {(_TOP + _BOTTOM) / 2})rotate(-90)"
        ),
    ]


def bottom_ruler(x: Axis, top: float, title: str) -> list[Markup]:
    """A horizontal axis line at `top`, with its ticks and title in the 34 units below."""
    marks = "".join(f"M{x.place(tick):.1f} {top}v4" for tick in x.ticks())
    return [
        element("path", "ruler", d=f"M{x.start} {top}H{x.end}{marks}"),
        *(
            element("text", "middle", tick_label(tick), x=x.place(tick), y=top + 16)
            for tick in x.ticks()
        ),
        element("text", "middle", title, x=(x.start + x.end) / 2, y=top + 31),
    ]
