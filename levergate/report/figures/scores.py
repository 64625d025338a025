"""One task's scores: a mark for each seed, the arms one above the other for each measure."""

from markupsafe import Markup

from levergate.report import formats
from levergate.report.entries import Task
from levergate.report.figures.axes import CHART_LEFT, CHART_RIGHT, CHART_SIZE, Axis, bottom_ruler
from levergate.report.figures.svg import ARM_GLYPHS, Point, element, glyphs, picture
from levergate.report.labels import ARMS

_LANE = 15
_BAND = 2 * _LANE + 10


def height(task: Task) -> int:
    return len(task.results) * _BAND + 36


def strips(task: Task) -> Markup:
    """The figure for `task`. An upright tick is an arm's mean, and a cross a diverged seed."""
    every = (score for seed in task.seeds for score in seed.scores.values())
    x = Axis.covering(every, CHART_LEFT, CHART_RIGHT)
    marks = []
    for index, (measure, result) in enumerate(task.results.items()):
        top = index * _BAND
        marks.append(element("path", "grid", d=f"M{x.start} {top + 0.5}H{x.end}"))
        marks.append(element("text", "end", measure, x=x.start - 5, y=top + _BAND / 2 + 3.5))
        for lane, arm in enumerate(ARMS):
            middle = top + _BAND / 2 + (lane - 0.5) * _LANE
            ranked = sorted(
                (seed.scores[measure], seed.diverged) for seed in task.seeds if seed.arm == arm
            )
            dots: list[Point] = []
            crosses: list[Point] = []
            for rank, (score, diverged) in enumerate(ranked):
                # Neighbours sit at different heights, so that tied seeds do not hide each other.
                point = (x.place(score), middle + 2.5 * (rank % 3 - 1))
                (crosses if diverged else dots).append(point)
            mean = f"M{x.place(result[arm]):.1f} {middle - _LANE / 2}v{_LANE}"
            marks.append(element("path", f"dots {arm}", d=glyphs(ARM_GLYPHS[arm], dots)))
            marks.append(element("path", "mean-tick", d=mean))
            if crosses:
                marks.append(element("path", "diverged", d=glyphs("cross", crosses)))

    bottom = len(task.results) * _BAND
    label = f"The score of each seed on {formats.one_line(task.name)}"
    size = (CHART_SIZE[0], height(task))
    return picture("chart strips", label, size, [*marks, *bottom_ruler(x, bottom, "score")])
