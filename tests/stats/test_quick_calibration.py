"""A seeded slice of the calibration study, on whatever the default method is."""

import numpy as np
import pytest

from benchmarks.calibration import curves, one_task, savings, sequential, several_tasks
from benchmarks.calibration.distributions import SYNTHETIC, real, suites
from benchmarks.calibration.tables import FalsePasses, Table, false_passes
from levergate.stats import compare
from levergate.stats.several_tasks import overall_interval


@pytest.mark.parametrize("name", ["normal", "skewed", "bimodal", "zero-inflated", "ceiling"])
@pytest.mark.parametrize("design", [(3, 3), (5, 5), (20, 3)], ids=str)
def test_identical_arms_rarely_pass_on_one_task(name, design):
    direction = one_task.identical_arms(name, SYNTHETIC[name], design, 600).direction
    assert not false_passes(direction, symmetric=design[0] == design[1]).excessive


def test_identical_arms_of_real_seeds_rarely_pass(public_data):
    for name, draw in real(public_data / "halfcheetah").items():
        direction = one_task.identical_arms(name, draw, (5, 5), 600).direction
        assert not false_passes(direction, symmetric=True).excessive


def test_the_same_check_catches_the_percentile_interval():
    interval = one_task.identical_arms(
        "normal", SYNTHETIC["normal"], (3, 3), 600, method="percentile"
    )
    assert false_passes(interval.direction, symmetric=True).excessive


def test_compare_itself_rarely_passes_identical_arms():
    trials = np.random.default_rng(0).normal(size=(500, 2, 3))
    assert not FalsePasses.among(np.array([compare(*arms).low > 0 for arms in trials])).excessive


def test_five_seeds_find_two_standard_deviations_three_times_in_four():
    interval = one_task.identical_arms("normal", SYNTHETIC["normal"], (5, 5), 2000)
    assert (interval.shifted(2 * 100).direction > 0).mean() >= 0.75


@pytest.mark.parametrize(
    ("name", "design", "trials"),
    [("normal", "4 × 3", 400), ("bimodal", "2 × 10", 2000), ("opposite skews", "crossed", 800)],
)
def test_identical_arms_rarely_pass_overall(name, design, trials):
    interval = overall_interval(*several_tasks.arms(name, suites(SYNTHETIC)[name], design, trials))
    assert not false_passes(interval.direction, symmetric=design != "crossed").excessive


@pytest.mark.parametrize("tasks", [1, 2])
def test_identical_arms_rarely_pass_at_any_look(tasks):
    suite = [SYNTHETIC["normal"]] * tasks
    assert not sequential.identical_arms("normal", suite, (5, 10, 15, 20), 800).excessive


def test_looks_drop_null_levers_early_and_keep_their_power():
    assert savings.planned(*savings.normal_arms(600, gain=0.0)).seeds.mean() < 9.5
    assert savings.planned(*savings.normal_arms(600, gain=1.0)).gained.mean() > 0.74


@pytest.mark.parametrize("scenario", ["half the noise", "40 v 10 evaluations"])
def test_evaluating_differently_rarely_wins_on_peak(scenario):
    intervals = curves.peak_intervals("collapses", scenario, seeds=20, trials=400)
    excessive = {
        name: false_passes(one.direction, False).excessive for name, one in intervals.items()
    }
    assert not excessive["Peak"]
    assert not excessive["Peak from means"]
    assert excessive["Plain maximum"]


def test_an_excessive_cell_fails_the_study_and_shows_in_the_page():
    row = ["normal", FalsePasses(30, 1000), FalsePasses(50, 1000)]
    table = Table("rates", ["Scores", "3", "5"], [row], gated=True)
    assert table.failures == ["rates: normal, 5"]
    page = table.placed_in("Before\n<!-- rates -->\nold\n<!-- end -->\nAfter")
    assert page.endswith("| normal | 3.0 | **5.0** |\n<!-- end -->\nAfter")
    assert "old" not in page
