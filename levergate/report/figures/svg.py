"""SVG elements, with every attribute and text escaped."""

from collections.abc import Iterable
from html import escape

from markupsafe import Markup

Point = tuple[float, float]

ARM_GLYPHS = {"baseline": "square", "candidate": "circle"}
_GLYPHS = {
    "circle": "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z",
    "square": "m-3-3h6v6h-6z",
    "diamond": "m0-4l4 4l-4 4l-4-4z",
    "cross": "m-4-4l8 8m0-8l-8 8",
    "left": "l8-4.5v9z",
    "right": "l-8-4.5v9z",
}


def element(tag: str, style: str, /, *children: str, **attributes: str | float) -> Markup:
    """An element of CSS class `style`. `aria_label=` gives `aria-label`."""
    written = f' class="{escape(style)}"' if style else ""
    for name, value in attributes.items():
        text = escape(value) if isinstance(value, str) else round(value, 1)
        written += f' {name.replace("_", "-")}="{text}"'
    inner = "".join(each if isinstance(each, Markup) else escape(each) for each in children)
    return Markup(f"<{tag}{written}>{inner}</{tag}>" if inner else f"<{tag}{written}/>")


def picture(style: str, label: str, size: Point, children: Iterable[str]) -> Markup:
    """A figure that scales with its container; `label` describes it to a screen reader."""
    box = f"0 0 {size[0]:g} {size[1]:g}"
    return element("svg", style, *children, viewBox=box, role="img", aria_label=label)


def polyline(points: Iterable[Point]) -> str:
    """Path data that joins `points`."""
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def glyphs(shape: str, points: Iterable[Point]) -> str:
    """Path data for one `shape` at each point: far smaller than an element each."""
    return "".join(f"M{x:.1f},{y:.1f}{_GLYPHS[shape]}" for x, y in points)
