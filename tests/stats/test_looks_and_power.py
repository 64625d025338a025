import numpy as np
import pytest
from scipy import stats

from levergate.stats import compare, detectable_gain, gate_power, holm, look_level, should_abandon


@pytest.mark.parametrize(
    ("looks", "levels"),
    [
        ((5,), [0.025]),
        ((5, 10), [0.005, 0.02]),
        ((5, 10, 15, 20), [0.0025, 0.0025, 0.0025, 0.02]),
        ((4, 5, 6, 7, 8, 9), [0.0015] * 5 + [0.02]),
        ((3, 6), [0.005, 0.025 - 1 / 64]),
    ],
)
def test_each_look_has_its_level(looks, levels):
    assert [look_level(looks, index) for index in range(len(looks))] == pytest.approx(levels)


def test_an_interim_interval_is_at_its_looks_level():
    baseline, candidate = [1, 2, 3, 4, 5], [4, 6, 8, 10, 12]
    welch = stats.ttest_ind(candidate, baseline, equal_var=False).confidence_interval(0.99)
    assert compare(baseline, candidate, alpha=look_level((5, 10), 0)).low == pytest.approx(
        welch.low
    )


@pytest.mark.parametrize(
    ("gain", "seeds", "abandon"),
    [(1.2, 5, True), (1.3, 5, False), (1.3, 10, True), (-9, 20, False)],
)
def test_a_lever_behind_a_rising_share_of_half_the_margin_is_abandoned(gain, seeds, abandon):
    baseline = np.linspace(90, 110, seeds)
    assert should_abandon(compare(baseline, baseline + gain), seeds, last_look=20) is abandon


def test_holm_agrees_with_statsmodels():
    multitest = pytest.importorskip("statsmodels.stats.multitest")
    for p_values in np.random.default_rng(0).uniform(0, 0.15, (5, 6)) ** 2:
        expected = multitest.multipletests(p_values, alpha=0.025, method="holm")[0]
        assert holm(p_values.tolist()) == expected.tolist()


def test_holm_stops_at_the_first_claim_that_fails():
    assert holm([0.02, 0.001, 0.013]) == [False, True, False]
    assert holm([]) == []


def test_the_gates_power_lies_between_one_t_tests_and_two_independent_ones():
    single = stats.nct.sf(stats.t.ppf(0.975, 18), 18, 1.2 * np.sqrt(10 / 2))
    assert single**2 < gate_power((10,), gain=1.2) < single


def test_a_gain_of_exactly_the_margin_wins_about_a_third_of_the_time():
    # Two normal estimates with correlation 0.7 both exceed their means with this chance.
    both = 1 / 4 + np.arcsin(0.7) / (2 * np.pi)
    assert gate_power((10,), gain=5, margin=5) == pytest.approx(both, abs=0.06)


def test_more_tasks_detect_a_smaller_gain():
    one = detectable_gain((10,))
    assert gate_power((10,), one - 0.05) < 0.8 <= gate_power((10,), one)
    assert detectable_gain((10,), tasks=4) == pytest.approx(one / 2, rel=0.2)
    assert detectable_gain((2,)) is None
