"""A graph on a ring, with each community on an arc of its own, so that none needs a colour."""

import math
from collections import Counter, defaultdict

from markupsafe import Markup

from levergate.report.figures.axes import CHART_SIZE
from levergate.report.figures.svg import Point, element, glyphs, picture
from levergate.report.labels import Record

_RADIUS = 86
_MOST_LABELLED = 32
_WIDTHS = (0.6, 1.2, 2.0, 3.0)


def ring(graph: Record) -> Markup:
    """A large graph's isolated nodes are left out."""
    community = graph["communities"]
    sizes: Counter[int] = Counter(community)
    joined = {*graph["first"], *graph["second"]}
    labelled = len(community) <= _MOST_LABELLED
    nodes = sorted(
        (n for n, each in enumerate(community) if labelled or n in joined or sizes[each] > 1),
        key=lambda n: (-sizes[community[n]], community[n]),
    )
    members = defaultdict(list)
    for node in nodes:
        members[community[node]].append(node)
    space = 0.5 if labelled else 1.5
    step = 2 * math.pi / (len(nodes) + space * len(members))
    angle = {
        node: step * (place + space * list(members).index(community[node]))
        for place, node in enumerate(nodes)
    }

    chords: dict[tuple[bool, float], str] = defaultdict(str)
    for a, b, weight in zip(graph["first"], graph["second"], graph["weight"], strict=True):
        (ax, ay), (bx, by) = _at(angle[a], _RADIUS), _at(angle[b], _RADIUS)
        middle, apart = (angle[a] + angle[b]) / 2, abs(angle[a] - angle[b])
        cx, cy = _at(middle, 0.6 * _RADIUS * math.cos(apart / 2))
        width = _WIDTHS[min(weight * len(_WIDTHS) // 100, len(_WIDTHS) - 1)]
        chords[community[a] == community[b], width] += (
            f"M{ax:.0f} {ay:.0f}Q{cx:.0f} {cy:.0f} {bx:.0f} {by:.0f}"
        )
    marks = [
        element("path", "within" if inside else "between", d=path, stroke_width=width)
        for (inside, width), path in sorted(chords.items())
    ]
    arcs = (
        _arc(angle[each[0]] - step / 2, angle[each[-1]] + step / 2) for each in members.values()
    )
    marks.append(element("path", "community", d="".join(arcs)))
    if labelled:
        dots = glyphs("circle", (_at(each, _RADIUS) for each in angle.values()))
        marks.append(element("path", "nodes", d=dots))
        for node, each in angle.items():
            x, y = _at(each, _RADIUS + 15)
            marks.append(element("text", "middle", str(node), x=x, y=y + 4))
    return picture("chart", f"A graph with {len(members)} communities", CHART_SIZE, marks)


def _at(angle: float, radius: float) -> Point:
    width, height = CHART_SIZE
    return width / 2 + radius * math.sin(angle), height / 2 - radius * math.cos(angle)


def _arc(start: float, end: float) -> str:
    radius = _RADIUS + 5
    (x0, y0), (x1, y1) = _at(start, radius), _at(end, radius)
    return (
        f"M{x0:.1f} {y0:.1f}A{radius} {radius} 0 {int(end - start > math.pi)} 1 {x1:.1f} {y1:.1f}"
    )
