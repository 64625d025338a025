"""Forest plots: each interval against zero and its margin, on an axis that a table's rows share.

Positions are percentages of the cell, so that the plot stretches and its marks and text do not.
"""

from collections.abc import Iterable
from statistics import median

from markupsafe import Markup

from levergate.report.effects import Effect
from levergate.report.figures.axes import Axis, tick_label
from levergate.report.figures.svg import element, glyphs

_NO_GAIN = "no relative gain: the baseline is zero"
GLYPHS = {"peak": "circle", "final": "diamond", "area": "square"}


def shared_axis(effects: Iterable[Effect]) -> Axis:
    """An axis of relative gain. A wild interval runs off it, so as not to flatten the others."""
    relative = [effect for effect in effects if effect.relative]
    values = [
        value
        for effect in relative
        for value in (effect.difference, effect.low, effect.high, effect.margin)
        if value is not None
    ]
    reach = max(1.0, 3 * median(map(abs, values or [0])))
    held = [max(-reach, min(reach, value)) for value in values]
    margin = median([effect.margin for effect in relative] or [0.1])
    return Axis.covering([0, -min(margin, reach), *held], 4, 94, padding=0.06)


def ruler(axis: Axis) -> Markup:
    """The tick labels that head a column of plots."""
    marks = []
    for tick in axis.ticks():
        label = f"{'+' * (tick > 0)}{tick_label(100 * tick)}%" if tick else "0"
        x = _position(axis, tick)
        marks.append(element("text", "middle", label, x=x, y=11))
        marks.append(element("line", "ruler", x1=x, x2=x, y1=15, y2=20))
    return element("svg", "forest-ruler", *marks, aria_hidden="true")


def lane(effect: Effect, axis: Axis, measure: str) -> Markup:
    """One estimate and its interval. An arrowhead marks whatever runs off the axis."""
    if not effect.relative:
        return element("svg", "forest", element("text", "", _NO_GAIN, x="4%", y="50%", dy=4))
    zero, margin = _position(axis, 0), _position(axis, effect.margin)
    marks = [element("line", "zero", x1=zero, x2=zero, y1=0, y2="100%")]
    if effect.margin <= axis.high:
        marks.append(element("line", "margin", x1=margin, x2=margin, y1=0, y2="100%"))

    ends = [effect.difference]
    if effect.low is not None and effect.high is not None:
        ends += [effect.low, effect.high]
        low, high = _position(axis, effect.low), _position(axis, effect.high)
        marks.append(element("line", "interval", x1=low, x2=high, y1="50%", y2="50%"))
    if min(ends) < axis.low:
        marks.append(_mark("arrow", "left", _position(axis, axis.low)))
    if max(ends) > axis.high:
        marks.append(_mark("arrow", "right", _position(axis, axis.high)))
    if axis.low <= effect.difference <= axis.high:
        marks.append(_mark("estimate", GLYPHS[measure], _position(axis, effect.difference)))

    label = f"{measure} {effect.verdict}: {effect.text}, margin {effect.margin_text}"
    return element("svg", f"forest {effect.verdict}", *marks, role="img", aria_label=label)


def _position(axis: Axis, value: float) -> str:
    return f"{axis.place(max(axis.low, min(axis.high, value))):.1f}%"


def _mark(style: str, shape: str, x: str) -> Markup:
    return element("svg", style, element("path", "", d=glyphs(shape, [(0, 0)])), x=x, y="50%")
