"""The rule that a lever must win on a share, or a count, of its tasks."""

import math
from collections.abc import Sequence
from numbers import Integral

import scipy

from levergate.errors import LevergateError
from levergate.stats.arrays import ROUNDING, is_finite_number


def wins_enough(winning_p_values: Sequence[float], tasks: int, on: float, alpha: float) -> bool:
    """Whether `on` of the tasks win, more clearly than luck among so many tasks would explain.

    One win in 26 tasks comes to a lever that does nothing about half the time, so the weakest
    win that is needed must also be rare, at level alpha, as an order statistic.
    """
    needed = _tasks_needed(on, tasks)
    if len(winning_p_values) < needed:
        return False
    luck = scipy.special.bdtrc(needed - 1, tasks, sorted(winning_p_values)[needed - 1])
    return bool(luck <= alpha * (1 + ROUNDING))


def _tasks_needed(on: float, tasks: int) -> int:
    if is_finite_number(on):
        if isinstance(on, Integral) and 1 <= on <= tasks:
            return int(on)
        if 0 < on <= 1:
            return math.ceil(on * tasks * (1 - ROUNDING))
    raise LevergateError(
        f"on={on!r}: give a share of the tasks such as 0.75, or a whole number from 1 to {tasks}."
    )
