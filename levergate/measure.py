"""`peak`, `final` and `area` as a gate sees them. They note what the gate asks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from levergate.stats import Comparison, Margin, Solved

MEASURES = ("peak", "final", "area")


@dataclass(frozen=True)
class Claim:
    """One call of `wins` or `solves_more`."""

    measure: str
    holds: bool
    margin: Margin | None = None  # None for a claim about solved seeds
    overall: bool = False  # as against on a share of tasks


class Measure:
    """A `Comparison` that remembers whether it was read, and the claims put to it."""

    def __init__(self, name: str, comparison: Comparison) -> None:
        self.name, self.comparison = name, comparison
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
        holds = self._read().wins(by, on, allow_harm, allow_divergence)
        margin = self.comparison.margin if by is None else by
        self.claims.append(Claim(self.name, holds, margin, overall=on is None))
        return holds

    def solves_more(self, above: float, on: float | None = None) -> bool:
        """Significantly more seeds score above a threshold."""
        holds = self._read().solves_more(above, on)
        self.claims.append(Claim(self.name, holds))
        return holds

    def solved(self, above: float) -> Mapping[str, Solved]:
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


def at_stated_margin(comparison: Comparison, measure: str, claims: list[Claim]) -> Comparison:
    """Judged at the first margin that the gates state for this measure."""
    stated = (it.margin for it in claims if it.measure == measure and it.margin is not None)
    return comparison.at(next(stated, comparison.margin))
