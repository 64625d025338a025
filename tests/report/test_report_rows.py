import numpy as np
import pytest

from levergate.stats import Curve


def test_a_planted_gain_makes_a_winning_row(arm, row):
    made = row("lever", arm(400), arm(500))
    assert made["verdict"] == "win"
    assert made["p_value"] < 0.025
    assert made["final"]["overall"]["difference"] == pytest.approx(100)
    assert set(made) >= {"reason", "peak", "final", "area", "curves"}


def test_seeds_is_the_smallest_count_of_any_arm_and_task(arm, row):
    baseline = {"a": arm(400, seeds=6), "b": arm(400, seeds=5)}
    candidate = {"a": arm(400, seeds=4), "b": arm(400, seeds=5)}
    assert row("lever", baseline, candidate)["seeds"] == 4


def test_a_curve_holds_episode_means_and_null_where_it_diverged(arm, row):
    returns = np.array([[1.0, 3.0], [10.0, 20.0], [np.inf, -np.inf], [5.0, np.nan]])
    odd = Curve("odd", np.array([25_000, 50_000, 75_000, 100_000]), returns)
    made = row("lever", arm(9, evaluations=4), [odd, *arm(9, evaluations=4)], ranges=(0, 100))
    first, second, *_ = made["curves"]["Reach"]["candidate"]
    assert first == {
        "seed": "odd",
        "steps": [25_000, 50_000, 75_000, 100_000],
        "returns": [2.0, 15.0, None, None],
        "diverged": True,
    }
    assert second["diverged"] is False


def test_a_curve_is_stored_in_step_order(arm, row):
    shuffled = Curve("odd", np.array([100_000, 50_000]), np.array([[9.0] * 4, [3.0] * 4]))
    made = row("lever", arm(9, evaluations=2), [shuffled, *arm(9, evaluations=2)])
    stored = made["curves"]["Reach"]["candidate"][0]
    assert (stored["steps"], stored["returns"]) == ([50_000, 100_000], [3.0, 9.0])


def test_a_seed_that_diverged_before_any_evaluation_is_kept(arm, row):
    lost = Curve("lost", np.empty(0), np.empty((0, 0)), diverged=True)
    made = row("lever", arm(400), [lost, *arm(400)], ranges=(0, 1000))
    stored = made["curves"]["Reach"]["candidate"][0]
    assert stored == {"seed": "lost", "steps": [], "returns": [], "diverged": True}
