"""One task's learning curves: every seed of both arms, and each arm's mean."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from markupsafe import Markup

from levergate.report import formats
from levergate.report.figures.axes import CHART_SIZE, Axis, chart_axes, chart_frame
from levergate.report.figures.svg import ARM_GLYPHS, element, glyphs, picture, polyline
from levergate.report.figures.thinning import MOST_POINTS, thin
from levergate.report.labels import Record

Trace = list[tuple[float, float | None]]
"""(step, return) pairs; None is an evaluation that was not finite."""


def is_thinned(arms: Mapping[str, Sequence[Record]]) -> bool:
    """Whether `chart` leaves out any of these curves' points."""
    return any(len(curve["steps"]) > MOST_POINTS for curves in arms.values() for curve in curves)


def chart(task: str, arms: Mapping[str, Sequence[Record]]) -> Markup:
    """The figure for `arms`, a row's curves of one task. A cross ends each diverged seed."""
    traces = {
        arm: [_trace(curve["steps"], curve["returns"]) for curve in curves]
        for arm, curves in arms.items()
    }
    points = [point for arm in traces.values() for trace in arm for point in trace]
    x, y = chart_axes(
        (step for step, _ in points), (value for _, value in points if value is not None)
    )

    seeds, means, crosses = [], [], []
    for arm, curves in arms.items():
        for curve, trace in zip(curves, traces[arm], strict=True):
            name = f"{arm}, seed {formats.one_line(str(curve['seed']))}"
            seeds += _draw(trace, x, y, arm, "seed", name)
            if curve["diverged"]:
                crosses.append(_cross(trace, x, y, f"{name}: diverged"))
        means += _draw(_mean(curves), x, y, arm, "mean", f"{arm}, mean")

    label = f"Return against steps on {formats.one_line(task)}, one line for each seed"
    frame = chart_frame(x, y, "steps", "return")
    return picture("chart curves", label, CHART_SIZE, [*frame, *seeds, *means, *crosses])


def _trace(steps: Sequence[float], returns: Sequence[float | None]) -> Trace:
    return [(steps[index], returns[index]) for index in thin(steps, returns)]


def _mean(curves: Sequence[Record]) -> Trace:
    """The mean at the steps where every seed has a return: the survivors' mean would flatter."""
    if len(curves) < 2:
        return []
    steps = curves[0]["steps"]
    columns = [curve["returns"] for curve in curves]
    if any(curve["steps"] != steps for curve in curves):
        by_step = [dict(zip(curve["steps"], curve["returns"], strict=True)) for curve in curves]
        steps = [step for step in steps if all(step in seed for seed in by_step)]
        columns = [[seed[step] for step in steps] for seed in by_step]
    means = [None if None in each else sum(each) / len(each) for each in zip(*columns, strict=True)]
    return _trace(steps, means)


def _draw(trace: Trace, x: Axis, y: Axis, arm: str, role: str, name: str) -> list[Markup]:
    """A line through each unbroken stretch of `trace`, and a dot where it is a single point."""
    stretches = [
        [(x.place(step), y.place(value)) for step, value in stretch if value is not None]
        for _, stretch in groupby(trace, lambda point: point[1] is None)
    ]
    paths = {
        "line": "".join(polyline(each) for each in stretches if len(each) > 1),
        "dots": glyphs(ARM_GLYPHS[arm], (each[0] for each in stretches if len(each) == 1)),
    }
    return [
        element("path", f"{kind} {role} {arm}", element("title", "", name), d=path)
        for kind, path in paths.items()
        if path
    ]


def _cross(trace: Trace, x: Axis, y: Axis, name: str) -> Markup:
    finite = [(x.place(step), y.place(value)) for step, value in trace if value is not None]
    where = finite[-1] if finite else (x.start, y.start)
    return element("path", "diverged", element("title", "", name), d=glyphs("cross", [where]))
