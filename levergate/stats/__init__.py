"""Calibrated comparisons of two arms. Arrays in, frozen records out.

Modules here write `scipy.special.NAME` in full, so that SciPy loads it only on first use.
"""

from levergate.stats.comparing import compare, compare_curves
from levergate.stats.comparison import Comparison
from levergate.stats.curves import Curve
from levergate.stats.holm import holm
from levergate.stats.interval import ALPHA
from levergate.stats.lever import lever_p_value, lever_verdict
from levergate.stats.looks import look_level, should_abandon
from levergate.stats.margins import Absolute, Margin, Ratio
from levergate.stats.power import detectable_gain, gate_power
from levergate.stats.proportions import Solved
from levergate.stats.ranges import ScoreRange, Share
from levergate.stats.results import Result
from levergate.stats.series import SeriesInterval, series_interval

__all__ = [
    "ALPHA",
    "Absolute",
    "Comparison",
    "Curve",
    "Margin",
    "Ratio",
    "Result",
    "ScoreRange",
    "SeriesInterval",
    "Share",
    "Solved",
    "compare",
    "compare_curves",
    "detectable_gain",
    "gate_power",
    "holm",
    "lever_p_value",
    "lever_verdict",
    "look_level",
    "series_interval",
    "should_abandon",
]
