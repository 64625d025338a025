"""The probes' charts: decoded against true value, the gap against its null, R² against objects."""

from collections import Counter
from collections.abc import Iterator

from markupsafe import Markup

from levergate.report.figures.axes import (
    CHART_LEFT,
    CHART_RIGHT,
    CHART_SIZE,
    Axis,
    chart_axes,
    chart_frame,
)
from levergate.report.figures.svg import element, glyphs, picture, polyline
from levergate.report.labels import Record

_BARS = 48
# One wild extrapolation must not flatten everything else.
_LOWEST_R2 = -1.0


def decoded(points: Record) -> Markup:
    """A point beyond the true values by more than their range is a cross, at that distance."""
    low, high = min(points["true"]), max(points["true"])
    shown = [min(max(each, 2 * low - high), 2 * high - low) for each in points["decoded"]]
    x, y = chart_axes([low, high], [low, high, *shown])
    placed = [(x.place(a), y.place(b)) for a, b in zip(points["true"], shown, strict=True)]
    wild = [a != b for a, b in zip(shown, points["decoded"], strict=True)]
    marks = [
        element("path", "guide", d=polyline((x.place(v), y.place(v)) for v in (low, high))),
        element(
            "path",
            "states",
            d=glyphs("circle", (at for at, off in zip(placed, wild, strict=True) if not off)),
        ),
        element(
            "path",
            "diverged",
            d=glyphs("cross", (at for at, off in zip(placed, wild, strict=True) if off)),
        ),
    ]
    frame = chart_frame(x, y, "the model's value", "decoded value")
    return picture("chart", "Decoded against true value", CHART_SIZE, [*frame, *marks])


def gap(c2a: Record, null: list[float], thresholds: Record) -> Markup:
    lines = {
        "guide": max(thresholds["gap"], c2a["null_gap"] + thresholds["margin"]),
        "line candidate": c2a["gap"],
    }
    x = Axis.covering([*null, *lines.values()], CHART_LEFT, CHART_RIGHT)
    width = (CHART_RIGHT - CHART_LEFT) / _BARS
    heights = Counter(int((x.place(each) - CHART_LEFT) // width) for each in null)
    _, y = chart_axes([], [0, max(heights.values())])
    floor = y.place(0)
    bars = "".join(
        f"M{CHART_LEFT + bar * width:.1f} {floor:.1f}V{y.place(height):.1f}"
        f"h{width - 1:.1f}V{floor:.1f}z"
        for bar, height in sorted(heights.items())
    )
    marks = [element("path", "nulls", d=bars)] + [
        element("path", style, d=f"M{x.place(at):.1f} {y.start}V{y.end}")
        for style, at in lines.items()
    ]
    frame = chart_frame(x, y, "structural-entropy gap", "null graphs")
    return picture("chart", "The gap against its null distribution", CHART_SIZE, [*frame, *marks])


def counts(transfer: Record) -> Markup:
    """The training counts are scored together, so they share one place on the axis."""
    models = {"candidate": transfer, "baseline": transfer["flat"]}
    series = {
        (arm, decoder): list(_by_count(model, decoder))
        for arm, model in models.items()
        if model
        for decoder in ("frozen", "refitted")
    }
    objects = sorted({count for points in series.values() for count, _ in points} - {-1})
    places = {count: index for index, count in enumerate([-1, *objects])}
    scores = [_shown(score["r2"]) for points in series.values() for _, score in points]
    x, y = chart_axes([-0.4, len(objects) + 0.4], [0, 1, *scores])

    marks = []
    for index, ((arm, decoder), points) in enumerate(series.items()):
        offset = 5 * (index - (len(series) - 1) / 2)
        across = [x.place(places[count]) + offset for count, _ in points]
        dots, lows, highs = (
            [
                (at, y.place(max(_shown(score[name]), y.low)))
                for at, (_, score) in zip(across, points, strict=True)
            ]
            for name in ("r2", "low", "high")
        )
        if dots:
            whiskers = "".join(map(polyline, zip(lows, highs, strict=True)))
            shape = "circle" if arm == "candidate" else "square"
            marks += [
                element("path", f"trend {arm} {decoder}", d=polyline(dots)),
                element("path", f"trend {arm}", d=whiskers),
                element("path", f"score {arm} {decoder}", d=glyphs(shape, dots)),
            ]
    trained = ", ".join(map(str, transfer["objects"])) + " (trained)"
    marks += [
        element(
            "text", "middle", trained if count < 0 else str(count), x=x.place(at), y=y.start + 16
        )
        for count, at in places.items()
    ]
    frame = chart_frame(_Unticked(**vars(x)), y, "objects", "R² for the value")
    return picture("chart", "R² against object count", CHART_SIZE, [*frame, *marks])


class _Unticked(Axis):
    def ticks(self, most: int = 6) -> list[float]:
        return []


def _by_count(model: Record, decoder: str) -> Iterator[tuple[int, Record]]:
    """The training counts come first, as -1."""
    scores = {-1: model["trained"]} | {each["objects"]: each[decoder] for each in model["held_out"]}
    return ((count, each["value"]) for count, each in scores.items() if each["value"])


def _shown(r2: float) -> float:
    return max(r2, _LOWEST_R2)
