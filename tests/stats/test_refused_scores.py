import math

import numpy as np
import pytest

from levergate.errors import LevergateError
from levergate.stats import (
    Absolute,
    Curve,
    Ratio,
    ScoreRange,
    compare,
    compare_curves,
    gate_power,
    holm,
    look_level,
)

GOOD = [1.0, 2.0, 3.0]
RUN = Curve("a", np.array([10, 20]), np.ones((2, 1)))


@pytest.mark.parametrize(
    ("candidate", "message"),
    [
        ([], "there are no seeds"),
        ([1, "2", 3], "'2' at index 1 is not a number"),
        ([1, None, 3], "None at index 1 is not a number"),
        ([1, 2j, 3], "2j at index 1 is not a number"),
        ("runs/vanilla", "is not a number"),
        ({1, 2, 3}, "is not a number"),
        (5.0, "one score per seed"),
        ([[1, 2], [3, 4]], r"not shape \(2, 2\)"),
        ([[1, 2], [3]], "rows of equal length"),
        (np.ma.masked_array(GOOD, [0, 1, 0]), "masked"),
        ([1, 2, 1e300], "exceeds 1e\\+100"),
        ([1, 2, 10**400], "exceeds 1e\\+100"),
        ([1, math.nan, 3], "seed 1 diverged .* no floor"),
        (range(2001), "2,001 seeds, and the limit is 2,000"),
    ],
)
def test_bad_scores_are_named_by_task_and_arm(candidate, message):
    with pytest.raises(LevergateError, match=f"^Task Walk, candidate.*{message}"):
        compare({"Walk": GOOD}, {"Walk": candidate})


def test_any_sequence_of_real_numbers_will_do():
    expected = compare([0.0, 1.0, 1.0], GOOD).overall
    assert compare([False, True, True], (score for score in GOOD)).overall == expected
    assert compare(np.uint8([0, 1, 1]), dict(enumerate(GOOD)).values()).overall == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compare({}, {}), "baseline has no tasks"),
        (lambda: compare({"a": GOOD}, GOOD), "Give both arms"),
        (lambda: compare({"a": GOOD}, {"a": GOOD, "b": GOOD}), "Only the candidate has b"),
        (lambda: compare({1: GOOD}, {1: GOOD}), "must be strings"),
        (lambda: compare(*[dict.fromkeys("abcdefghijk", range(2000))] * 2), "limit is 20,000"),
        (lambda: compare(GOOD, GOOD, margin=-0.1), "Margin -0.1"),
        (lambda: compare(GOOD, GOOD, margin="10%"), "Margin '10%'"),
        (lambda: compare(GOOD, GOOD, margin=math.nan), "Margin nan"),
        (lambda: compare(GOOD, GOOD, alpha=0.95), "alpha=0.95"),
        (lambda: compare(GOOD, GOOD, method="bca"), "choose guarded or percentile"),
        (lambda: compare(GOOD, GOOD, ranges=(0, 1)), "not a ScoreRange"),
        (lambda: compare([-1, -2, -3], GOOD, margin=Ratio(2)), "baseline mean is negative"),
        (lambda: compare(GOOD, GOOD)["Run"], "No task 'Run'"),
        (lambda: compare(GOOD, GOOD).wins(on=2), "on=2"),
        (lambda: compare(GOOD, GOOD).wins(on=0), "on=0"),
        (lambda: compare(GOOD, GOOD).solved(above=None), "above=None"),
        (lambda: bool(compare(GOOD, GOOD)), r"Assert on \.wins"),
        (lambda: Absolute(-1), "zero or more"),
        (lambda: Ratio(0.5), "1 or more"),
        (lambda: ScoreRange(5, 1), "low < ceiling <= high"),
        (lambda: ScoreRange(0, 10, ceiling=20), "low < ceiling <= high"),
        (lambda: ScoreRange(-math.inf), "finite"),
        (lambda: look_level((10, 5), 0), "rising seed counts"),
        (lambda: look_level((5, 10), 2), "no look number 2"),
        (lambda: holm([0.1, math.nan]), "index 1 is not a p-value"),
        (lambda: gate_power((5,), 1, tasks=0), "at least one task"),
    ],
)
def test_a_bad_argument_says_what_to_give(call, message):
    with pytest.raises(LevergateError, match=message):
        call()


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ([], "there are no seeds"),
        ([RUN, RUN], "seed a appears 2 times"),
        ([Curve("b", np.empty(0), np.empty((0, 1)))], "seed b: the curve has no evaluations"),
        ([Curve("b", RUN.steps, np.ones((3, 1)))], "seed b: .* must be shaped"),
        ([Curve("b", np.array([1, np.nan]), RUN.returns)], "seed b: every step"),
        ([Curve("b", RUN.steps * 9, RUN.returns)], "seed b: .* past the budget"),
        ([Curve("b", RUN.steps, RUN.returns, diverged=True)], "seed b diverged"),
    ],
)
def test_a_bad_curve_is_named_by_task_arm_and_seed(runs, message):
    with pytest.raises(LevergateError, match=f"^Task Walk, candidate.*{message}"):
        compare_curves({"Walk": [RUN]}, {"Walk": runs}, budgets={"Walk": 20})


def test_a_task_needs_a_budget():
    with pytest.raises(LevergateError, match="Task Walk: the step budget is None"):
        compare_curves({"Walk": [RUN]}, {"Walk": [RUN]}, budgets={})
