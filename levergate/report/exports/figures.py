"""The page's figures as files of their own, each with its title, caveats and key."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from markupsafe import Markup

from levergate.report import formats, labels, studies
from levergate.report.entries import Entry, Group, arrange
from levergate.report.figures import curves, forest, panels, profile, scores
from levergate.report.figures.axes import CHART_SIZE
from levergate.report.figures.svg import ARM_GLYPHS, Point, element, glyphs
from levergate.report.labels import Record
from levergate.report.styles import figure_style

_LINE = 15
_CHARACTER = 7  # an upper bound on the mean width, since nothing here can measure text
_LANE, _PLOT, _GAIN = 26, 320, 180
_LONGEST_STEM = 100


def files(rows: Sequence[Record]) -> Iterator[tuple[str, str]]:
    """(relative path, SVG) of every figure. Names in paths keep only what is safe in one."""
    taken: set[str] = set()

    def unique(folder: str, name: str) -> str:
        stem = folder + (
            re.sub(r"\W+", "-", name, flags=re.ASCII)[:_LONGEST_STEM].strip("-") or "_"
        )
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        return stem

    for group in arrange(rows):
        if any(entry.gains for entry in group.entries):
            yield f"forest-{group.anchor}.svg", forest_plot(group)
        for entry in group.entries:
            folder = unique("", entry.anchor) + "/"
            for name, figure in _figures(entry):
                yield f"{unique(folder, name)}.svg", figure


def forest_plot(group: Group) -> str:
    axis = group.axis()
    names = [_name(entry, group.names_profiles()) for entry in group.entries]
    verdicts = 16 + _CHARACTER * max(map(len, names))
    plot = verdicts + 96
    columns = {it: plot + _PLOT + (at + 1) * _GAIN for at, it in enumerate(labels.GATED_MEASURES)}
    top = 28
    marks = [
        element("text", "strong", group.title, x=8, y=top - 8),
        element("svg", "", forest.ruler(axis), x=plot, y=top - 20, width=_PLOT, height=20),
    ]
    for measure, x in columns.items():
        marks.append(element("text", "end", f"{measure} gain", x=x, y=top - 8))
        at = [(x - _CHARACTER * len(f"{measure} gain") - 4, top - 12)]
        marks.append(element("path", "swatch", d=glyphs(forest.GLYPHS[measure], at)))
    for entry, name in zip(group.entries, names, strict=True):
        y = top + _LANE / 2 + 4
        row = [
            element("path", "grid", d=f"M8 {top}H{max(columns.values())}"),
            element("text", "ink", name, x=8, y=y),
            element("text", "strong", entry.row["verdict"], x=verdicts, y=y),
            *(element("text", "end", it.text, x=columns[m], y=y) for m, it in entry.gains.items()),
        ]
        for index, (measure, effect) in enumerate(entry.gains.items()):
            box = {"x": plot, "y": top + index * _LANE / 2, "width": _PLOT, "height": _LANE / 2}
            row.append(element("svg", "", forest.lane(effect, axis, measure), **box))
        marks.append(element("g", entry.standing, *row))
        top += _LANE
    key = "Solid rule: no gain. Dotted rule: the margin. A dashed interval is inconclusive."
    marks.append(element("text", "", f"{key} {group.remark}".strip(), x=8, y=top + _LINE))
    return _file((max(columns.values()) + 8, top + _LINE + 8), group.title, marks)


def _figures(entry: Entry) -> Iterator[tuple[str, str]]:
    for task in entry.tasks:
        if task.curves:
            chart = curves.chart(task.name, task.curves)
            yield f"curves-{task.name}", _titled(entry, task.name, chart, CHART_SIZE[1])
        if task.results:
            strips, height = scores.strips(task), scores.height(task)
            yield f"scores-{task.name}", _titled(entry, task.name, strips, height)
    for measure, summary in entry.summaries.items():
        chart = profile.chart(measure, summary["profile"])
        title = f"performance profile, {measure}"
        yield f"profile-{measure}", _titled(entry, title, chart, CHART_SIZE[1])
    for label, results in studies.illustrated(entry.row):
        for name, (title, chart, key) in panels.panels(results[0]).items():
            figure = _titled(entry, f"{label}, run 1. {title}", chart, CHART_SIZE[1], key)
            yield f"{name}-{label}", figure


def _titled(entry: Entry, title: str, chart: Markup, height: float, key: str = "") -> str:
    """With the arms' key, unless the words of another are given."""
    width = CHART_SIZE[0]
    lines = textwrap.wrap(f"{_name(entry)}: {formats.one_line(title)}", width // _CHARACTER - 3)
    marks = [element("text", "strong", it, x=4, y=_LINE * at) for at, it in enumerate(lines, 1)]
    top = _LINE * len(lines) + 6
    marks.append(element("svg", "", chart, y=top, width=width, height=height))
    bottom = top + height + 6
    for at, line in enumerate(textwrap.wrap(key, width // _CHARACTER + 6)):
        bottom += _LINE * (at > 0)
        marks.append(element("text", "middle", line, x=width / 2, y=bottom + 4))
    for x, arm in zip((100, 205), () if key else labels.ARMS, strict=False):
        swatch = [
            element("path", f"line {arm}", d=f"M{x} {bottom}h22"),
            element("path", f"dots {arm}", d=glyphs(ARM_GLYPHS[arm], [(x + 30, bottom)])),
        ]
        marks += [element("g", "chart", *swatch), element("text", "", arm, x=x + 38, y=bottom + 4)]
    return _file((width, bottom + 12), " ".join(lines), marks)


def _name(entry: Entry, with_profile: bool = False) -> str:
    notes = [entry.row["profile"]] * with_profile + [it.label.upper() for it in entry.caveats]
    return formats.one_line(entry.row["name"] + f" ({', '.join(notes)})" * bool(notes))


def _file(size: Point, title: str, marks: Sequence[Markup]) -> str:
    parts = [
        element("title", "", title),
        element("style", "", figure_style()),
        element("rect", "", width="100%", height="100%", fill="#fff"),
    ]
    figure = element(
        "svg",
        "",
        *parts,
        *marks,
        xmlns="http://www.w3.org/2000/svg",
        width=size[0],
        height=size[1],
        viewBox=f"0 0 {size[0]:g} {size[1]:g}",
        font_family="Helvetica, Arial, sans-serif",
    )
    return f"{figure!s}\n"
