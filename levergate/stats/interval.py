"""The interval record that one task and several tasks share."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from math import comb
from typing import Self

import numpy as np

from levergate.errors import LevergateError
from levergate.stats.arrays import ROUNDING, Bools, Floats, Indices, is_finite_number

ALPHA = 0.025
MIN_SEEDS = 3


@dataclass(frozen=True, eq=False)
class Interval:
    """Candidate minus baseline. Every field is [trial], and NaN where it does not exist.

    `direction` is +1 or −1 where a gain or a loss is established, and 0 otherwise. `spread` is
    the standard error that one seed per arm would give.
    """

    difference: Floats
    low: Floats
    high: Floats
    p_value: Floats
    direction: Floats
    spread: Floats

    @classmethod
    def bounded(
        cls, difference: Floats, low: Floats, high: Floats, p_value: Floats, spread: Floats
    ) -> Self:
        """From values on a scale near 1, where rounding can be told from a real difference."""
        difference, low, high = (
            np.where(np.abs(value) < ROUNDING, 0.0, value) for value in (difference, low, high)
        )
        return cls(difference, low, high, p_value, 1.0 * (low > 0) - (high < 0), spread)

    @classmethod
    def absent(cls, difference: Floats) -> Self:
        missing = np.full_like(difference, np.nan)
        return cls.bounded(difference, missing, missing, missing, missing)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls))
        )

    def __getitem__(self, trials: slice | Indices) -> Self:
        return type(self)(*(getattr(self, f.name)[trials] for f in fields(self)))

    def shifted(self, gain: float) -> Self:
        """The interval had every candidate score been `gain` higher, without its p-value."""
        unknown = np.full_like(self.p_value, np.nan)
        return self.bounded(
            self.difference + gain, self.low + gain, self.high + gain, unknown, self.spread
        )

    def scaled(self, unit: float | Floats) -> Self:
        return replace(
            self,
            difference=self.difference * unit,
            low=self.low * unit,
            high=self.high * unit,
            spread=self.spread * unit,
        )

    def covering(self, other: Self) -> Self:
        """Widened to contain `other`, and claiming only a direction that both establish."""
        return replace(
            self,
            low=np.minimum(self.low, np.where(np.isnan(other.low), other.difference, other.low)),
            high=np.maximum(
                self.high, np.where(np.isnan(other.high), other.difference, other.high)
            ),
            p_value=np.maximum(self.p_value, np.nan_to_num(other.p_value, nan=1.0)),
            direction=np.where(self.direction == other.direction, self.direction, 0.0),
        )

    def reaching(self, difference: Floats) -> Self:
        """Widened to contain `difference`, and claiming only a direction that it shares."""
        p_value = np.where(difference > 0, 0.0, 1.0)
        return self.covering(
            replace(
                self,
                low=difference,
                high=difference,
                p_value=p_value,
                direction=np.sign(difference),
            )
        )

    def exact_where(self, constant: Bools, m: int, n: int, alpha: float) -> Self:
        """Without spread there is no interval, and only the permutation test gives a direction."""
        chance = separation_chance(m, n)
        sign = np.sign(self.difference)
        return replace(
            self,
            low=np.where(constant, np.nan, self.low),
            high=np.where(constant, np.nan, self.high),
            p_value=np.where(constant, np.where(sign > 0, chance, np.nan), self.p_value),
            direction=np.where(constant, sign * (chance <= alpha), self.direction),
        )


def check_alpha(alpha: float) -> None:
    if not is_finite_number(alpha) or not 0 < alpha < 0.5:
        raise LevergateError(f"alpha={alpha!r}: give a one-sided level such as 0.025.")


def separation_chance(m: int, n: int) -> float:
    """The chance that all n seeds of one arm beat all m of an identical arm."""
    return 1 / comb(m + n, n)


def cluster_chance(m: int, n: int) -> float:
    """The worst chance that two identical, bimodal arms each land wholly in a different mode.

    That looks like a certain gain to any interval, at any level: 1 in 64 with three seeds.
    """
    return (m / (m + n)) ** m * (n / (m + n)) ** n
