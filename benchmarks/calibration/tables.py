"""The study's tables, as Markdown, and the test that a false-pass rate has to meet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import bdtrc

from levergate.stats import ALPHA
from levergate.stats.arrays import Bools

# The study has hundreds of cells, so a laxer test would flag some by luck.
_CHANCE_OF_A_FALSE_FLAG = 0.001


@dataclass(frozen=True)
class FalsePasses:
    """A rate that is promised to be at most 2.5%."""

    passes: int
    trials: int

    @classmethod
    def among(cls, passed: Bools) -> "FalsePasses":
        return cls(int(passed.sum()), passed.size)

    @property
    def rate(self) -> float:
        return self.passes / self.trials

    @property
    def excessive(self) -> bool:
        return self.rate > ALPHA and bool(
            bdtrc(self.passes - 1, self.trials, ALPHA) < _CHANCE_OF_A_FALSE_FLAG
        )

    def __str__(self) -> str:
        text = f"{100 * self.rate:.1f}"
        return f"**{text}**" if self.excessive else text


def false_passes(direction: np.ndarray, symmetric: bool) -> FalsePasses:
    """A false loss is a false pass with the arms swapped.

    Arms of one design make both count as trials. Otherwise the worse order is reported.
    """
    if symmetric:
        return FalsePasses.among(np.array([direction > 0, direction < 0]))
    return FalsePasses.among(max(direction > 0, direction < 0, key=np.sum))


def percent(outcomes: Bools) -> str:
    return f"{100 * np.mean(outcomes):.0f}"


@dataclass(frozen=True)
class Table:
    """`gated` tables show levergate's default, where an excessive cell fails the study."""

    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    gated: bool = False

    @property
    def failures(self) -> list[str]:
        return [
            f"{self.name}: {row[0]}, {column}"
            for row in self.rows
            for column, cell in zip(self.header, row, strict=True)
            if self.gated and isinstance(cell, FalsePasses) and cell.excessive
        ]

    def __str__(self) -> str:
        rule = ["---"] + ["--:"] * (len(self.header) - 1)
        lines = [self.header, rule, *self.rows]
        return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)

    def show(self, page: Path | None) -> None:
        """Print it, and update it in the page if there is one."""
        print(f"{self.name}\n\n{self}\n", flush=True)
        if page:
            page.write_text(self.placed_in(page.read_text(encoding="utf-8")), encoding="utf-8")

    def placed_in(self, page: str) -> str:
        """The page, with this table between its `<!-- name -->` and `<!-- end -->` marks."""
        marks = re.compile(f"(<!-- {re.escape(self.name)} -->\n).*?(<!-- end -->)", re.DOTALL)
        if not marks.search(page):
            raise ValueError(f"The page has no place for the table {self.name!r}.")
        return marks.sub(lambda found: f"{found[1]}{self}\n{found[2]}", page)
