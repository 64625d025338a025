import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from levergate.errors import LevergateError
from levergate.stats import series_interval


def test_whole_episodes_give_the_t_interval_of_their_means():
    rng = np.random.default_rng(0)
    episodes = rng.normal(size=(8, 1)) + rng.normal(size=(8, 100))
    expected = stats.ttest_1samp(episodes.mean(axis=1), 0).confidence_interval()
    interval = series_interval(episodes)
    assert interval.resampled == "episodes"
    assert interval.high - interval.low == pytest.approx(expected.high - expected.low, rel=0.1)


def test_any_statistic_of_ragged_episodes_with_columns_works():
    rng = np.random.default_rng(0)
    episodes = [
        rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], n) for n in range(50, 150, 10)
    ]
    interval = series_interval(episodes, lambda steps: np.corrcoef(steps.T)[0, 1])
    assert 0.5 < interval.low < 0.6 < interval.high < 0.7


def test_one_correlated_series_gets_its_long_run_error():
    series = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=10_000))
    interval = series_interval(series)
    # The mean of an AR(1) series has standard error σ / (1 − ρ) / √n.
    assert (interval.high - interval.low) / 2 == pytest.approx(1.96 / 0.1 / 100, rel=0.25)
    assert interval.resampled == "blocks"
    assert series_interval(series) == interval


def test_a_constant_series_has_no_width():
    interval = series_interval(np.full(100, 2.0))
    assert interval.low == interval.high == 2


def test_arch_is_not_imported_until_blocks_are_resampled():
    code = (
        "import sys, levergate.stats; levergate.stats.series_interval([[1, 2], [3], [5]]); "
        "sys.exit('arch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("episodes", "message"),
    [
        ([], "Episode 0 has shape"),
        ([1, 2, 3], "3 steps are too few"),
        ([[1, 2], [np.nan], [3]], "Episode 1 has a NaN"),
        ([np.ones((5, 2)), np.ones((5, 3))], "Episode 1 has shape"),
    ],
)
def test_a_bad_series_is_named(episodes, message):
    with pytest.raises(LevergateError, match=message):
        series_interval(episodes)
