import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from levergate.stats import Absolute, Curve, compare, compare_curves

quick = settings(max_examples=50, deadline=None, derandomize=True, database=None)
units = st.sampled_from([1e-6, 0.1, 1 / 3, 7.0, 1e9])
methods = st.sampled_from(["guarded", "percentile"])


@st.composite
def arms(draw, tasks=(1, 3)):
    """Small whole numbers, so that ties and exact boundaries come up."""
    names = "abc"[: draw(st.integers(*tasks))]
    width, gain = draw(st.sampled_from([1, 4, 100])), draw(st.sampled_from([0, 1, 5, -60]))
    scores = st.lists(st.integers(0, width), min_size=3, max_size=8).map(np.array)
    return tuple({name: draw(scores) + lift for name in names} for lift in (0.0, float(gain)))


@st.composite
def curve_arms(draw):
    """Runs on a few clashing schedules, with repeated steps and differing episode counts."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    episodes = draw(st.sampled_from([(1,), (3,), (1, 4), (2, 5)]))
    schedule = st.lists(st.integers(0, 100), min_size=1, max_size=12)
    schedules = st.sampled_from(draw(st.lists(schedule, min_size=1, max_size=4)))

    def run(seed):
        steps = np.array(draw(schedules))
        return Curve(str(seed), steps, rng.integers(0, 4, (len(steps), rng.choice(episodes))))

    return [run(seed) for seed in range(4)], [run(seed) for seed in range(3)]


def each_task(both, change):
    return [{task: change(scores) for task, scores in arm.items()} for arm in both]


def results(comparison):
    return [comparison.overall, *comparison.tasks.values()]


def on_curves(baseline, candidate):
    measures = compare_curves({"t": baseline}, {"t": candidate}, budgets={"t": 100})
    json.dumps([measure.to_json() for measure in measures.values()], allow_nan=False)
    return [measure.overall for measure in measures.values()]


def assert_alike(changed, original, factor):
    """`factor` is how the difference should have changed; if negative, the bounds swap."""
    bounds = (original.low, original.high)[:: 1 if factor > 0 else -1]
    expected = [None if v is None else v * factor for v in (original.difference, *bounds)]
    assert [changed.difference, changed.low, changed.high] == pytest.approx(
        expected, abs=1e-7 * abs(factor)
    )


@quick
@given(arms(), methods, st.integers(0, 99))
def test_the_order_of_seeds_and_tasks_changes_nothing(both, method, seed):
    shuffled = each_task(both, np.random.default_rng(seed).permutation)
    changed = compare(*(dict(reversed(arm.items())) for arm in shuffled), method=method)
    original = compare(*both, method=method)
    for task, result in [(None, original.overall), *original.tasks.items()]:
        other = changed[task] if task else changed.overall
        assert (other.verdict, other.seeds_needed) == (result.verdict, result.seeds_needed)
        assert_alike(other, result, 1)


@quick
@given(arms(), methods, units)
def test_a_change_of_units_changes_no_verdict(both, method, unit):
    scaled = compare(*each_task(both, lambda scores: scores * unit), method=method)
    for changed, result in zip(
        results(scaled), results(compare(*both, method=method)), strict=True
    ):
        assert changed.verdict == result.verdict
        assert_alike(changed, result, 1 if result.relative else unit)


@quick
@given(arms(), methods)
def test_swapping_the_arms_mirrors_the_result(both, method):
    # A relative margin follows the baseline, so only an absolute one can mirror.
    forward, back = (compare(*way, margin=Absolute(1), method=method) for way in (both, both[::-1]))
    for changed, result in zip(results(back), results(forward), strict=True):
        assert_alike(changed, result, -1)
        if not result.relative:
            assert (changed.verdict == "win") == (result.verdict == "harmful")
            assert (changed.verdict == "harmful") == (result.verdict == "win")


@quick
@given(arms(), st.sampled_from([0.0025, 0.025, 0.1]))
def test_the_p_value_and_the_interval_agree(both, alpha):
    for result in results(compare(*both, alpha=alpha)):
        if result.low is not None:
            assert result.low <= result.difference <= result.high
            assert (result.low > 0) == (result.p_value < alpha)


@quick
@given(curve_arms(), units)
def test_curves_are_judged_alike_in_any_order_and_unit(both, unit):
    changed = ([Curve(c.seed, c.steps, c.returns * unit) for c in arm[::-1]] for arm in both)
    for other, result in zip(on_curves(*changed), on_curves(*both), strict=True):
        assert other.verdict == result.verdict
        assert_alike(other, result, unit)


@quick
@given(curve_arms())
def test_swapping_the_arms_mirrors_every_measure(both):
    for other, result in zip(on_curves(*both[::-1]), on_curves(*both), strict=True):
        assert_alike(other, result, -1)
