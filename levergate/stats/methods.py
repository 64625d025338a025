"""The two ways from a difference and its bootstrap to an interval."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from levergate.stats.arrays import ROUNDING, Floats
from levergate.stats.interval import Interval
from levergate.stats.resampling import lower_of


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """`resamples` is [trial, resample] and `odds` [resample]; the other arrays are [trial].

    `errors` pairs standard errors with their degrees of freedom. The first is the unbiased
    counterpart of the resamples' standard deviation, and exceeds it by the factor `expansion`.
    """

    difference: Floats
    resamples: Floats
    odds: Floats
    errors: tuple[tuple[Floats, Floats | int], ...]
    expansion: Floats | float
    spread: Floats

    def bounds(self, half_width: Floats, tail: Floats | float) -> tuple[Floats, Floats]:
        """The tail quantiles, pushed out to at least `half_width` from the difference."""
        tails = np.broadcast_to(tail, self.difference.shape)
        return (
            lower_of(self.difference - half_width, self.resamples, self.odds, tails),
            -lower_of(-self.difference - half_width, -self.resamples, self.odds, tails),
        )

    def chance_of_no_gain(self) -> Floats:
        return np.minimum((self.resamples < ROUNDING) @ self.odds, 1.0)


def guarded(bootstrap: Bootstrap, alpha: float) -> Interval:
    """The widest of the t intervals and the expanded percentile interval (Hesterberg 2015)."""
    half_widths = [
        -scipy.special.stdtrit(freedom, alpha) * error for error, freedom in bootstrap.errors
    ]
    p_values = [
        scipy.special.stdtr(freedom, -bootstrap.difference / error)
        for error, freedom in bootstrap.errors
    ]
    _, freedom = bootstrap.errors[0]
    tail = scipy.special.ndtr(scipy.special.stdtrit(freedom, alpha) * bootstrap.expansion)
    p_values.append(
        scipy.special.stdtr(
            freedom, scipy.special.ndtri(bootstrap.chance_of_no_gain()) / bootstrap.expansion
        )
    )
    low, high = bootstrap.bounds(np.max(half_widths, axis=0), tail)
    p_value = np.max(p_values, axis=0)
    return Interval.bounded(bootstrap.difference, low, high, p_value, bootstrap.spread)


def percentile(bootstrap: Bootstrap, alpha: float) -> Interval:
    """The field's usual interval, for reproducing published tables. Too narrow at few seeds."""
    low, high = bootstrap.bounds(np.full_like(bootstrap.difference, -np.inf), alpha)
    p_value = bootstrap.chance_of_no_gain()
    return Interval.bounded(bootstrap.difference, low, high, p_value, bootstrap.spread)


METHODS: dict[str, Callable[[Bootstrap, float], Interval]] = {
    "guarded": guarded,
    "percentile": percentile,
}
DEFAULT_METHOD = "guarded"
