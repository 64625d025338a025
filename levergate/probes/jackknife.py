"""Intervals from leaving out one whole episode at a time, since its steps are not independent."""

import math

import numpy as np
from scipy.special import stdtrit

from levergate.stats import ALPHA
from levergate.stats.arrays import Floats


def half_width(standard_error: float, freedom: int) -> float:
    return -float(stdtrit(freedom, ALPHA)) * standard_error


def jackknife_half_width(without_each: Floats) -> float:
    freedom = len(without_each) - 1
    return half_width(math.sqrt(freedom * np.var(without_each)), freedom)
