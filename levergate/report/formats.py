"""How numbers and users' text are written, alike in the page and in the text tables."""

import math
import re
from collections.abc import Callable, Mapping

ABSENT = "-"

_TERMINAL_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
# Control codes other than the newline, direction overrides (they reorder the text that follows)
# and what UTF-8 or XML cannot hold, such as the lone surrogates of undecodable file names.
_UNPRINTABLE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
)


def printable(text: str) -> str:
    """`text` without colour codes, and with any other control code spelled out."""
    text = _TERMINAL_SEQUENCE.sub("", text).replace("\r\n", "\n").expandtabs(4)
    return _UNPRINTABLE.sub(lambda match: ascii(match.group())[1:-1], text)


def one_line(text: str) -> str:
    """`text` made safe for a table cell."""
    return " ".join(printable(text).split())


def score(value: float | None, sign: str = "-") -> str:
    """At least three significant figures, and one decimal for returns in the hundreds."""
    if value is None or not math.isfinite(value):
        return ABSENT
    size = abs(value)
    if size == 0:
        return "0"
    if not 1e-3 <= size < 1e7:
        return f"{value:{sign}.2e}"
    decimals = 0 if size >= 1e4 else max(1, 2 - math.floor(math.log10(size)))
    return f"{value:{sign}.{decimals}f}"


def signed(value: float | None) -> str:
    """A difference of scores."""
    return score(value, "+")


def percent(share: float | None, sign: str = "-") -> str:
    """A share as a percentage. One that is not zero never prints as zero: its sign can decide."""
    if share is None or not math.isfinite(share):
        return ABSENT
    points = 100 * share
    if points == 0:
        return "0%"
    if not 0.05 <= abs(points) < 1e5:
        return f"{points:{sign}.1g}%"
    return f"{points:{sign}.{0 if abs(points) >= 100 else 1}f}%"


def gain(share: float | None) -> str:
    """A relative difference."""
    return percent(share, "+")


def interval(low: float | None, high: float | None, write: Callable[[float], str]) -> str:
    """An interval, each end written by `write`."""
    if low is None or high is None:
        return "no interval"
    return f"[{write(low)}, {write(high)}]"


def level(alpha: float) -> str:
    """The coverage of the two-sided interval whose one-sided level is `alpha`."""
    return f"{100 * (1 - 2 * alpha):.4g}%"


def p_value(value: float) -> str:
    """A bootstrap cannot resolve less than one in ten thousand, so smaller values are bounds."""
    return "p < 0.0001" if value < 1e-4 else f"p = {value:.2g}"


def quantity(value: object) -> str:
    """A count with its thousands marked, any other number as a score, and words as they are."""
    if isinstance(value, float) and value >= 1e9:
        return f"{value:.3g}"
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return f"{value:,.0f}"
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {quantity(each)}" for name, each in value.items())
    return score(value) if value is None or isinstance(value, float) else str(value)


def counted(count: int, noun: str) -> str:
    """`1 seed`, `5 seeds`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
