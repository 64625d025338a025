"""`peak`, `final` and `area` as a gate sees them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from levergate.stats import Comparison, Margin, Share, Solved
from levergate.stats.margins import check_stated_margin

MEASURES = ("peak", "final", "area")
OFFERED = sorted(
    name for name in {*dir(Comparison), *(it.name for it in fields(Comparison))} if name[0] != "_"
)


@dataclass(frozen=True)
class Claim:
    """One call of `wins` or `solves_more`."""

    measure: str
    holds: bool
    margin: Margin | None = None  # None for a claim about solved seeds
    overall: bool = False  # as against on a share of tasks


class Measure:
    """A `Comparison` that remembers whether it was read, and the claims put to it."""

    def __init__(
        self,
        name: str,
        comparison: Comparison,
        answer: Callable[[Claim], bool] = lambda claim: claim.holds,
    ) -> None:
        self.name, self.comparison, self._answer = name, comparison, answer
        self.was_read = False
        self.claims: list[Claim] = []

    def wins(
        self,
        by: Margin | None = None,
        on: float | None = None,
        allow_harm: bool = False,
        allow_divergence: bool = False,
    ) -> bool:
        """A gain of at least `by` with an interval above zero, overall or `on` a share of tasks."""
        if by is not None:
            check_stated_margin(by)
        holds = self._read().wins(by, on, allow_harm, allow_divergence)
        margin = self.comparison.margin if by is None else by
        return self._put(Claim(self.name, holds, margin, overall=on is None))

    def solves_more(self, above: float | Share, on: float | None = None) -> bool:
        """Significantly more seeds score above a threshold."""
        return self._put(Claim(self.name, self._read().solves_more(above, on)))

    def solved(self, above: float | Share) -> Mapping[str, Solved]:
        return self._read().solved(above)

    def __getitem__(self, task: str) -> Any:
        return self._read()[task]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._read(), name)

    def __bool__(self) -> bool:
        return bool(self.comparison)

    def __repr__(self) -> str:
        return self.name

    def _read(self) -> Comparison:
        self.was_read = True
        return self.comparison

    def _put(self, claim: Claim) -> bool:
        self.claims.append(claim)
        return self._answer(claim)
