import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from levergate.stats import compare

# Final returns of vanilla and jumpy, as published in SuuTTT/tdmpc-glass.
ORIENTATION = [1180.7, 1351.3, 767.4, 1443.1, 903.7], [2165.8, 2549.7, 1803.4, 2309.3, 1896.5]
PICK = [841.1, 1693.7, 1796.1, 838.3, 1909.3], [778.9, 2613.8, 1886.9, 1580.0, 2501.4]
CABINET = [997.0, 550.8, 1571.3, 1300.2, 846.3], [937.1, 698.1, 2260.9, 455.9, 913.7]


def guarded_by_brute_force(baseline, candidate):
    """SciPy's two t intervals, and the quantiles of every ordered resample."""
    tests = [stats.ttest_ind(candidate, baseline, equal_var=equal) for equal in (False, True)]
    welch, student = (test.confidence_interval() for test in tests)
    means = [
        np.mean(list(itertools.product(arm, repeat=len(arm))), axis=1)
        for arm in (baseline, candidate)
    ]
    tail = stats.norm.cdf(-(welch.high - welch.low) / 2 / np.hypot(*map(np.std, means)))
    differences = np.subtract.outer(means[1], means[0])
    low, high = np.quantile(differences, [tail, 1 - tail], method="inverted_cdf")
    return min(low, welch.low, student.low), max(high, welch.high, student.high)


@pytest.mark.parametrize(
    "arms",
    [ORIENTATION, CABINET, ([1, 2, 3, 30], [4, 5, 6, 7, 8]), ([10, 11, 12], [0, 9, 15, 22, 40])],
)
def test_the_interval_is_the_widest_of_three(arms):
    result = compare(*arms)
    assert (result.low, result.high) == pytest.approx(guarded_by_brute_force(*arms))


@pytest.mark.parametrize(
    ("arms", "published", "verdict"),
    [
        (ORIENTATION, (685, 1344), "win"),
        (PICK, (-267, 1169), "inconclusive"),
        (CABINET, (-563, 685), "inconclusive"),
    ],
)
def test_the_percentile_method_gives_the_published_intervals(arms, published, verdict):
    percentile = compare(*arms, method="percentile")
    assert (percentile.low, percentile.high) == pytest.approx(published, abs=15)
    assert not percentile.to_json()["calibrated"]
    assert "Uncalibrated" in percentile.notes[0]
    assert compare(*arms).verdict == verdict


def test_drawn_resamples_agree_with_arch():
    bootstrap = pytest.importorskip("arch.bootstrap")
    rng = np.random.default_rng(0)
    baseline, candidate = rng.lognormal(size=20), rng.lognormal(size=20)
    oracle = bootstrap.IndependentSamplesBootstrap(baseline, candidate, seed=1).conf_int(
        lambda base, scores: scores.mean() - base.mean(), reps=10_000, method="percentile"
    )[:, 0]
    ours = compare(baseline, candidate, method="percentile")
    assert (ours.low, ours.high) == pytest.approx(oracle, abs=0.03 * np.ptp(oracle))


def test_a_small_arm_that_looks_tight_borrows_the_other_arms_spread():
    baseline, candidate = np.linspace(0, 200, 20), [139, 140, 141]
    assert stats.ttest_ind(candidate, baseline, equal_var=False).confidence_interval().low > 0
    student = stats.ttest_ind(candidate, baseline).confidence_interval()
    assert compare(baseline, candidate).low == pytest.approx(student.low)


def test_the_p_value_is_welchs_where_welch_is_widest():
    welch = stats.ttest_ind(*ORIENTATION, equal_var=False, alternative="less")
    assert compare(*ORIENTATION).overall.p_value == pytest.approx(welch.pvalue)


def test_two_seeds_give_scores_but_no_interval():
    result = compare([1, 2], [100, 101, 102]).overall
    assert (result.difference, result.verdict) == (pytest.approx(99.5), "inconclusive")
    assert result.low is result.high is result.p_value is None
    assert "fewer than 3 seeds" in result.notes[0]


@pytest.mark.parametrize(
    ("baseline", "candidate", "verdict", "needed"),
    [
        ([0] * 3, [1] * 3, "inconclusive", 4),
        ([0] * 4, [1] * 4, "win", None),
        ([1] * 4, [0] * 4, "harmful", None),
        ([0] * 9, [0] * 9, "inconclusive", None),
        ([100] * 9, [101] * 9, "inconclusive", None),
        ([0.3] * 5, [0.1 + 0.2, 0.3, 0.3, 0.3, 0.3], "inconclusive", None),
    ],
)
def test_constant_arms_get_the_permutation_test(baseline, candidate, verdict, needed):
    result = compare(baseline, candidate).overall
    assert (result.verdict, result.seeds_needed, result.low) == (verdict, needed, None)


def test_a_constant_win_has_the_exact_p_value():
    assert compare([0] * 4, [1] * 4).overall.p_value == pytest.approx(1 / 70)


@pytest.mark.parametrize("unit", [1e-200, 1e90])
def test_extreme_units_neither_overflow_nor_vanish(unit):
    scaled = compare(*(np.multiply(arm, unit) for arm in ORIENTATION))
    assert scaled.low / unit == pytest.approx(compare(*ORIENTATION).low)


def test_the_global_random_state_is_neither_read_nor_moved():
    arms = np.arange(12.0) ** 2, np.arange(9.0) ** 3
    np.random.seed(1)
    first, next_draw = compare(*arms, method="percentile").overall, np.random.random()
    assert compare(*arms, method="percentile").overall == first
    assert next_draw == np.random.RandomState(1).random()


def test_comparing_loads_no_heavy_library():
    script = (
        "import sys; from levergate.stats import compare; compare([1, 2, 3], [2, 3, 5]).to_json();"
        "print(*{'scipy.stats', 'arch', 'pandas', 'jax', 'pytest'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
