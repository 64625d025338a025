"""An interval for a statistic of steps that are correlated in time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from levergate.errors import LevergateError
from levergate.stats.arrays import Floats, as_floats
from levergate.stats.interval import ALPHA, MIN_SEEDS, check_alpha
from levergate.stats.resampling import draw_counts

Statistic = Callable[[Floats], Any]

_DRAWS = 400
_MIN_STEPS = 50
_MIN_BLOCKS = 4
# The estimated length minimises squared error, which leaves the variance biased low.
_BLOCK_STRETCH = 3


@dataclass(frozen=True)
class SeriesInterval:
    """`resampled` is "episodes" or "blocks". Blocks cannot see how much episodes differ."""

    estimate: float
    low: float
    high: float
    resampled: str


def series_interval(
    episodes: ArrayLike | Sequence[ArrayLike], statistic: Statistic = np.mean, alpha: float = ALPHA
) -> SeriesInterval:
    """`episodes` is one series [step], or episodes of any lengths, [step] or [step, column] each.

    `statistic` maps the episodes' steps, joined end to end, to a number.
    """
    check_alpha(alpha)
    parts = _checked(episodes)
    steps = np.concatenate(parts)
    estimate = float(statistic(steps))
    if len(parts) >= MIN_SEEDS:
        resampled, (error, freedom) = "episodes", _error_from_episodes(parts, statistic)
    else:
        resampled, (error, freedom) = "blocks", _error_from_blocks(steps, statistic)
    half_width = -float(scipy.special.stdtrit(freedom, alpha)) * error
    if not math.isfinite(estimate + half_width):
        raise LevergateError("The statistic is not finite on this series or on a resample of it.")
    return SeriesInterval(estimate, estimate - half_width, estimate + half_width, resampled)


def _checked(episodes: Any) -> list[Floats]:
    parts = list(episodes) if np.iterable(episodes) else []
    if not parts or np.ndim(parts[0]) == 0:
        parts = [parts]
    parts = [as_floats(part, f"Episode {index}") for index, part in enumerate(parts)]
    for index, part in enumerate(parts):
        if part.ndim not in (1, 2) or part.size == 0 or part.shape[1:] != parts[0].shape[1:]:
            raise LevergateError(
                f"Episode {index} has shape {part.shape}. Give [step] or [step, column], "
                "with at least one step and the same columns throughout."
            )
        if not np.isfinite(part).all():
            raise LevergateError(f"Episode {index} has a NaN or infinite value.")
    return parts


def _error_from_episodes(parts: list[Floats], statistic: Statistic) -> tuple[float, float]:
    count = len(parts)
    values = [
        statistic(np.concatenate([parts[index] for index in np.repeat(np.arange(count), drawn)]))
        for drawn in draw_counts(count, _DRAWS).T
    ]
    return math.sqrt(np.var(values, ddof=1) * count / (count - 1)), count - 1


def _error_from_blocks(steps: Floats, statistic: Statistic) -> tuple[float, float]:
    """The stationary bootstrap (Politis and Romano 1994), treating its blocks as a small sample."""
    if len(steps) < _MIN_STEPS:
        raise LevergateError(
            f"{len(steps)} steps are too few: give {_MIN_STEPS} or more, or {MIN_SEEDS} episodes."
        )
    # arch brings pandas and statsmodels with it, and takes seconds to import.
    from arch.bootstrap import StationaryBootstrap, optimal_block_length

    columns = steps.reshape(len(steps), -1)
    varying = columns[:, np.ptp(columns, axis=0) > 0]
    estimated = optimal_block_length(varying)["stationary"].max() if varying.size else 1
    block = int(np.clip(_BLOCK_STRETCH * estimated, 1, len(steps) / _MIN_BLOCKS))
    values = [
        statistic(*data) for data, _ in StationaryBootstrap(block, steps, seed=0).bootstrap(_DRAWS)
    ]
    blocks = len(steps) / block
    # Centring on the series' own mean removes two blocks' worth of variance.
    return math.sqrt(np.var(values, ddof=1) * blocks / (blocks - 2)), blocks - 1
