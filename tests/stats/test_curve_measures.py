import json
from dataclasses import replace

import numpy as np
import pytest

from levergate.stats import Curve, ScoreRange, compare_curves

STEPS = np.arange(1, 11) * 100


def curve(returns, steps=STEPS, seed="0", **options):
    return Curve(seed, np.asarray(steps), np.reshape(returns, (len(steps), -1)), **options)


def seeds(shape, steps=STEPS, count=5):
    return [curve(shape(np.asarray(steps)) + seed / 10, steps, str(seed)) for seed in range(count)]


def measured(baseline, candidate, budget=1000, **options):
    return compare_curves({"t": baseline}, {"t": candidate}, budgets={"t": budget}, **options)


def score(measure, run, budget=1000):
    return measured([run], [run], budget)[measure].scores["t"]["candidate"][0]


def test_final_is_the_last_fifth_and_area_the_whole():
    assert score("final", curve(STEPS)) == pytest.approx(900)
    assert score("area", curve(STEPS)) == pytest.approx(550)


def test_steps_a_little_off_the_grid_count_and_later_ones_do_not():
    run = curve([1, 2, 4, 8, np.nan], steps=[789, 791, 900, 1009, 1011])
    assert score("final", run) == pytest.approx(14 / 3)


def test_evaluations_may_come_in_any_order():
    assert score("peak", curve(STEPS[::-1], STEPS[::-1])) == score("peak", curve(STEPS))


def test_half_of_the_episodes_pick_the_peak_and_the_other_half_score_it():
    run = curve([[9, 9, 1, 3], [4, 6, 7, 7], [0, 0, 0, 0]], steps=[100, 500, 1000])
    peak = measured([run], [run])["peak"].to_json()["tasks"]["t"]
    assert peak["scores"]["candidate"] == [(2 + 5) / 2]
    assert peak["plain_maximum"] == {"baseline": 6, "candidate": 6}


def test_with_only_means_the_neighbours_score_the_pick():
    run = curve([1, 2, 9, 4, 3, 0], steps=STEPS[4:])
    assert score("peak", run) == pytest.approx(((2 + 4) / 2 + (9 + 3) / 2) / 2)


@pytest.mark.parametrize("episodes", [1, 4])
def test_noise_does_not_raise_the_peak_of_a_flat_curve(episodes):
    rng = np.random.default_rng(0)
    calm, noisy = (
        [curve(rng.normal(100, noise, (10, episodes)), seed=str(seed)) for seed in range(100)]
        for noise in (1, 30)
    )
    peak = measured(calm, noisy)["peak"]
    assert peak.low < 0 < peak.high
    assert peak.to_json()["tasks"]["t"]["plain_maximum"]["candidate"] > 115


@pytest.mark.parametrize("tasks", ["a", "ab"])
def test_a_calmer_arm_does_not_win_by_picking_better(tasks):
    rng = np.random.default_rng(0)
    truth = 100 + 40 * (STEPS == 500)[:, None]
    noisy, calm = (
        {
            task: [curve(rng.normal(truth, noise, (10, 4)), seed=str(s)) for s in range(60)]
            for task in tasks
        }
        for noise in (50, 1)
    )
    peak = compare_curves(noisy, calm, budgets=dict.fromkeys(tasks, 1000))["peak"]
    assert peak.difference > peak.overall.margin
    assert peak.verdict == "inconclusive"


@pytest.mark.parametrize("tasks", ["a", "ab"])
def test_on_means_alone_an_arm_that_is_only_smoother_neither_wins_nor_loses(tasks):
    # Both arms average 500. Neighbours score the swinging arm's best evaluations at 200 and 350.
    swinging = seeds(lambda _: np.array([500, 200, 800, 200, 500, 500, 350, 800, 350, 800]))
    smooth = seeds(lambda steps: np.full(len(steps), 500))
    arms = [dict.fromkeys(tasks, runs) for runs in (swinging, smooth)]
    for sign, pair in ((1, arms), (-1, arms[::-1])):
        peak = compare_curves(*pair, budgets=dict.fromkeys(tasks, 1000))["peak"]
        assert sign * peak.difference > peak.overall.margin
        assert (peak.verdict, peak.overall.seeds_needed) == ("inconclusive", None)
        assert "plain maxima disagree" in peak.overall.notes[0]
        assert (peak["a"].low if sign > 0 else -peak["a"].high) == pytest.approx(500 - 800)


@pytest.mark.parametrize("spikes", ["rare", "early", "alternating"])
def test_training_noise_in_the_baseline_gives_a_smooth_candidate_no_peak(spikes):
    rng, shape = np.random.default_rng(0), (400, 5, 10)  # [experiment, seed, evaluation]
    noise = {
        "rare": 500 * ((rng.random(shape) < 0.2) - 0.2),
        "early": rng.normal(0, 600 * (1 - STEPS / 1000), shape),
        "alternating": np.diff(rng.normal(0, 140, (*shape[:2], 11))),
    }[spikes]
    baseline, candidate = (
        {
            str(task): [curve(run, seed=str(seed)) for seed, run in enumerate(runs)]
            for task, runs in enumerate(
                rng.normal(600, 60, (*shape[:2], 1)) * (1 - np.exp(-6 * STEPS / 1000))
                + rng.normal(added, 35, shape)
            )
        }
        for added in (noise, 0)
    )
    peak = compare_curves(baseline, candidate, budgets=dict.fromkeys(baseline, 1000))["peak"]
    assert np.mean([task.low > 0 for task in peak.tasks.values()]) <= 0.025


@pytest.mark.parametrize("steps", [np.arange(0, 1001, 25), np.arange(0, 1001, 100), STEPS + 3])
@pytest.mark.parametrize("measure", ["peak", "final", "area"])
def test_a_schedule_alone_makes_no_difference(steps, measure):
    def rise_and_fall(steps):
        return 1000 * np.sin(np.round(steps / 25) / 15)

    result = measured(seeds(rise_and_fall), seeds(rise_and_fall, steps))[measure]
    assert result.difference == pytest.approx(0, abs=1e-6)


def test_a_short_run_is_kept_whole_and_cuts_no_other():
    runs = [*seeds(lambda steps: steps, count=2), curve(STEPS[:8], STEPS[:8], "short")]
    runs.append(curve(STEPS[:5], STEPS[:5], "shorter"))
    result = measured(seeds(lambda steps: steps), runs)
    assert result["final"].scores["t"]["candidate"] == pytest.approx([900, 900.1, 800, 450])
    assert result["peak"].scores["t"]["candidate"] == pytest.approx([900, 900.1, 700, 400])
    assert "candidate seed short at 800" in result["final"].overall.notes[-1]


def test_a_single_evaluation_is_peak_final_and_area_alike():
    assert {score(name, curve([7], [0]), budget=0) for name in ("peak", "final", "area")} == {7}


def test_a_list_of_finals_is_compared_with_finals_not_with_peaks():
    finals = [curve([200 + seed], [1000], str(seed)) for seed in range(5)]
    result = measured(finals, seeds(lambda steps: 1100 - steps))
    assert result["peak"].scores == result["final"].scores
    assert "single evaluation" in result["peak"].overall.notes[0]


def test_long_noisy_logs_on_no_shared_grid_find_the_planted_curve():
    rng = np.random.default_rng(0)

    def runs(height, points):
        steps = np.sort(rng.uniform(0, 1000, (3, points)), axis=1)
        returns = rng.normal(height * np.sin(steps * np.pi / 1000), 50)
        return [curve(returns[seed], steps[seed], str(seed)) for seed in range(3)]

    result = measured(runs(100, 200_000), runs(150, 50_000))
    assert result["peak"].difference == pytest.approx(50, abs=4)
    assert result["area"].difference == pytest.approx(50 * 2 / np.pi, abs=1)


def test_a_diverged_run_takes_the_floor_on_every_measure():
    healthy = seeds(lambda steps: steps, count=3)
    broken = [
        curve([*STEPS[:9], np.nan], seed="nan"),
        replace(healthy[0], seed="flagged", diverged=True),
        Curve("empty", np.empty(0), np.empty((0, 1)), diverged=True),
    ]
    for comparison in measured(healthy, broken, ranges=ScoreRange(0)).values():
        task = json.loads(json.dumps(comparison.to_json(), allow_nan=False))["tasks"]["t"]
        assert task["scores"]["candidate"] == [0, 0, 0]
        assert task["diverged"]["candidate"] == ["nan", "flagged", "empty"]


def test_two_arms_that_diverged_entirely_are_inconclusive():
    runs = [curve(STEPS, seed=str(seed), diverged=True) for seed in range(5)]
    result = measured(runs, runs, ranges=ScoreRange(0))
    assert {comparison.verdict for comparison in result.values()} == {"inconclusive"}
