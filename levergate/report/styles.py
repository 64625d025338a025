"""The style sheets of the page, and of a figure on its own."""

import re
from functools import cache
from pathlib import Path

from markupsafe import Markup

TEMPLATES = Path(__file__).with_name("templates")
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


def page_style() -> Markup:
    return Markup(_read("colours", "figures", "page"))


@cache
def figure_style() -> str:
    """With no CSS variables, which most programs that place SVG in a paper cannot read."""
    style = _read("colours", "figures")
    root, _, rules = style.partition("}")
    colours = dict(re.findall(r"(--\w+): (#\w+);", root))
    # Those that vary from mark to mark travel in the one inherited colour that SVG has.
    rules = re.sub(r"--(tone|arm):", "color:", rules)
    return re.sub(r"var\((--\w+)\)", lambda it: colours.get(it[1], "currentColor"), rules)


def _read(*names: str) -> str:
    sheets = ((TEMPLATES / f"{name}.css").read_text(encoding="utf-8") for name in names)
    return _COMMENT.sub("", "".join(sheets))
