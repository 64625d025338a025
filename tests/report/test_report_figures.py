import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from levergate.report.effects import Effect
from levergate.report.figures import curves, forest
from levergate.report.figures.axes import Axis, tick_label
from levergate.report.figures.thinning import thin


def marks(figure, style):
    return [each for each in ElementTree.fromstring(figure).iter() if each.get("class") == style]


def points(path):
    return [(float(x), float(y)) for x, y in re.findall(r"([\d.]+),([\d.]+)", path.get("d"))]


def curve(returns, steps=None, diverged=False):
    steps = steps or list(range(len(returns)))
    return {"seed": "0", "steps": steps, "returns": returns, "diverged": diverged}


def gain(difference, low, high):
    return Effect(difference, low, high, margin=0.1, relative=True, verdict="win")


def test_thinning_keeps_the_ends_lone_spikes_and_gaps():
    returns = np.random.default_rng(0).normal(size=100_000).tolist()
    returns[12_345], returns[12_346], returns[77_777], returns[50_001] = 50, -50, 9, None
    kept = thin(range(100_000), returns)
    assert {0, 12_345, 12_346, 50_001, 77_777, 99_999} <= set(kept)
    assert kept == sorted(kept)
    assert len(kept) < 400


def test_thinning_keeps_the_sparse_part_of_an_uneven_curve():
    steps = [*range(10_000), *range(100_000, 1_000_001, 100_000)]
    assert thin(steps, [float(step) for step in steps])[-10:] == list(range(10_000, 10_010))


def test_a_short_curve_is_drawn_whole():
    assert thin(range(200), [1.0] * 200) == list(range(200))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1e38, 1e38), max_size=4))
def test_an_axis_holds_any_values_and_labels_its_ticks_apart(values):
    axis = Axis.covering(values, 0, 100)
    written = [tick_label(tick) for tick in axis.ticks()]
    assert all(0 <= axis.place(value) <= 100 for value in values)
    assert 2 <= len(set(written)) == len(written) <= 6


@pytest.mark.parametrize(
    ("value", "label"), [(0.1 * 3, "0.3"), (-800, "-800"), (20_000, "20k"), (1.5e6, "1.5M")]
)
def test_tick_labels_are_short(value, label):
    assert tick_label(value) == label


def test_a_forest_lane_places_zero_margin_interval_and_estimate():
    lane = forest.lane(gain(0.25, 0.15, 0.4), Axis(-0.5, 0.5, 0, 100), "peak")
    assert marks(lane, "zero")[0].get("x1") == "50.0%"
    assert marks(lane, "margin")[0].get("x1") == "60.0%"
    assert [marks(lane, "interval")[0].get(end) for end in ("x1", "x2")] == ["65.0%", "90.0%"]
    assert marks(lane, "estimate")[0].get("x") == "75.0%"
    assert not marks(lane, "arrow")


def test_a_wild_interval_runs_off_the_axis_with_arrows():
    wild = gain(0.2, -40, 40)
    axis = forest.shared_axis([gain(0.25, 0.15, 0.4), gain(0, -0.1, 0.1), wild])
    assert axis.high < 2
    assert len(marks(forest.lane(wild, axis, "peak"), "arrow")) == 2


def test_an_estimate_off_the_axis_is_not_drawn_at_a_false_value():
    lane = forest.lane(gain(3, None, None), Axis(-0.5, 0.5, 0, 100), "peak")
    assert [len(marks(lane, style)) for style in ("arrow", "estimate", "interval")] == [1, 0, 0]


def test_a_diverged_seed_ends_in_a_cross_and_ends_the_mean():
    seeds = [curve([0.0, 10.0, 20.0, 30.0]), curve([0.0, 30.0, None, None], diverged=True)]
    chart = curves.chart("Reach", {"candidate": seeds})
    whole, cut = map(points, marks(chart, "line seed candidate"))
    (mean,) = map(points, marks(chart, "line mean candidate"))
    assert points(marks(chart, "diverged")[0]) == [cut[-1]]
    assert mean == [whole[0], (whole[1][0], whole[2][1])]


def test_the_mean_of_unequal_schedules_uses_their_shared_steps():
    seeds = [curve([1.0, 2.0, 3.0], [0, 5, 10]), curve([1.0, 3.0], [0, 10])]
    chart = curves.chart("Reach", {"baseline": seeds})
    assert points(marks(chart, "line mean baseline")[0]) == points(
        marks(chart, "line seed baseline")[1]
    )


def test_a_single_evaluation_is_a_dot():
    chart = curves.chart("Reach", {"baseline": [curve([5.0])], "candidate": [curve([7.0])]})
    assert len(marks(chart, "dots seed baseline") + marks(chart, "dots seed candidate")) == 2


def test_a_seed_with_no_finite_return_is_still_marked():
    chart = curves.chart("Reach", {"candidate": [curve([None, None], diverged=True)]})
    assert len(marks(chart, "diverged")) == 1
