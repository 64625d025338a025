"""Holm's (1979) correction across the levers and attempts of a ledger."""

from collections.abc import Sequence

from levergate.errors import LevergateError
from levergate.stats.arrays import is_finite_number
from levergate.stats.interval import ALPHA, check_alpha


def holm(p_values: Sequence[float], alpha: float = ALPHA) -> list[bool]:
    """Which claims survive, with a chance of at most alpha that any false one does."""
    check_alpha(alpha)
    for position, p_value in enumerate(p_values):
        if not is_finite_number(p_value) or not 0 <= p_value <= 1:
            raise LevergateError(f"{p_value!r} at index {position} is not a p-value.")
    survives = [False] * len(p_values)
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[position] > alpha / (len(p_values) - rank):
            break
        survives[position] = True
    return survives
