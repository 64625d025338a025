"""The performance profile (Agarwal et al. 2021): the share of runs that reach each score."""

from markupsafe import Markup

from levergate.report.figures.axes import CHART_SIZE, chart_axes, chart_frame
from levergate.report.figures.svg import element, picture, polyline
from levergate.report.labels import ARMS, Record


def chart(measure: str, profile: Record) -> Markup:
    """The figure for `profile`: `thresholds`, and each arm's share of runs at or above them."""
    x, y = chart_axes(profile["thresholds"], [0, 1])
    across = [x.place(threshold) for threshold in profile["thresholds"]]
    lines = [
        element(
            "path", f"line {arm}", d=polyline(zip(across, map(y.place, profile[arm]), strict=True))
        )
        for arm in ARMS
    ]
    frame = chart_frame(x, y, "normalised score", "share of runs at or above")
    label = f"Performance profile of each arm on {measure}"
    return picture("chart", label, CHART_SIZE, [*frame, *lines])
