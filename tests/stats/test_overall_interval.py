import json

import numpy as np
import pytest
from scipy import stats

from levergate.stats import Absolute, Ratio, ScoreRange, compare

JITTER = np.array([-2.0, -1, 0, 1, 2])


def suite(*means):
    return {f"task{index}": mean + JITTER for index, mean in enumerate(means)}


@pytest.fixture
def arms():
    rng = np.random.default_rng(3)
    means = np.array([500, -40, 3, 9000, 70])[:, None]
    return [means + np.abs(means) * rng.normal(gain, 0.2, (5, 7)) for gain in (0, 0.2)]


def named(scores):
    return {f"task{index}": task for index, task in enumerate(scores)}


def normalised(arms):
    pooled = np.hstack(arms)
    return [(arm - pooled.mean(1)[:, None]) / np.abs(pooled).mean(1)[:, None] for arm in arms]


def test_the_difference_is_one_of_trimmed_means_of_normalised_scores(arms):
    baseline, candidate = (stats.trim_mean(arm, 0.25, axis=None) for arm in normalised(arms))
    overall = compare(*map(named, arms)).overall
    assert overall.difference == pytest.approx(candidate - baseline)
    assert overall.relative


def test_the_width_agrees_with_a_stratified_bootstrap_through_arch(arms):
    bootstrap = pytest.importorskip("arch.bootstrap")
    variance = sum(
        bootstrap.IndependentSamplesBootstrap(*arm, seed=seed).var(
            lambda *tasks: np.array([stats.trim_mean(np.concatenate(tasks), 0.25)]), reps=1000
        )[0]
        for seed, arm in enumerate(normalised(arms))
    )
    result = compare(*map(named, arms))
    expected = stats.t.ppf(0.975, 12) * np.sqrt(variance * 7 / 6)
    assert (result.high - result.low) / 2 == pytest.approx(expected, rel=0.07)


def test_ragged_counts_do_not_make_identical_arms_differ():
    skewed, even = np.array([1.0, 1, 1, 1, 96]), 100 + JITTER
    result = compare(
        {"skewed": np.tile(skewed, 8), "even": even}, {"skewed": skewed, "even": np.tile(even, 8)}
    )
    assert result.difference == pytest.approx(0, abs=1e-12)


def test_one_task_is_its_own_overall():
    result = compare(suite(100), suite(150))
    assert result.overall == result["task0"]
    assert result.difference == pytest.approx(50)


def test_a_task_with_two_seeds_withholds_the_overall_interval():
    result = compare(suite(100, 100) | {"thin": [1, 2]}, suite(200, 200) | {"thin": [3, 4]})
    assert (result.verdict, result.low, result["task0"].verdict) == ("inconclusive", None, "win")
    assert "on thin" in result.overall.notes[0]


def test_a_destroyed_task_is_not_trimmed_away():
    result = compare(suite(100, 100, 100, 100), suite(125, 125, 125, 2))
    assert result.low > 0
    assert result.verdict == "inconclusive"
    assert "mean gain" in result.overall.notes[0]
    assert result.harmed == ("task3",)
    assert not result.wins(allow_harm=True)


def test_a_harmed_task_vetoes_a_win_unless_the_gate_allows_it():
    result = compare(suite(100, 100, 100, 100), suite(160, 160, 160, 80))
    assert (result.verdict, result.notes) == ("win", ("Harmful on task3.",))
    assert not result.wins()
    assert not result.wins(by=0.21)
    assert result.wins(allow_harm=True)


def test_a_task_at_its_ceiling_does_not_make_the_others_null():
    baseline = {"full": 990 + JITTER / 10, "open": 400 + 100 * JITTER}
    candidate = {"full": 990 + JITTER / 10, "open": 450 + 100 * JITTER}
    baseline, candidate = (
        {k: np.tile(v, 4) for k, v in arm.items()} for arm in (baseline, candidate)
    )
    assert compare(baseline, candidate).verdict == "null"
    bounded = compare(baseline, candidate, ranges=ScoreRange(0, 1000)).overall
    assert bounded.verdict == "inconclusive"
    assert "No headroom on full" in bounded.notes[0]


def test_a_null_stands_when_the_tasks_with_headroom_show_it():
    arm = suite(990, 400, 500)
    assert compare(arm, arm, ranges=ScoreRange(0, 1000)).verdict == "null"


@pytest.mark.parametrize(
    ("margin", "wins"),
    [(Ratio(2.9), True), (Ratio(3.1), False), (Absolute(190), True), (Absolute(210), False)],
)
def test_ratio_and_absolute_margins_keep_their_meaning_over_tasks(margin, wins):
    assert compare(suite(100, 100), suite(300, 300)).wins(by=margin) is wins


def test_a_large_gain_on_every_task_is_never_null_overall():
    result = compare(suite(100, 100), suite(220, 220), margin=1.0)
    assert (result["task0"].verdict, result.verdict) == ("win", "inconclusive")
    assert "state Ratio(2)" in result.overall.notes[0]


def test_the_summary_gives_the_fields_usual_figures(arms):
    baseline, candidate = (1000 * stats.norm.cdf(arm) for arm in normalised(arms))
    document = compare(named(baseline), named(candidate), ranges=ScoreRange(0, 1000)).to_json()
    summary = json.loads(json.dumps(document, allow_nan=False))["summary"]
    assert summary["iqm"]["candidate"] == pytest.approx(
        stats.trim_mean(candidate / 1000, 0.25, None)
    )
    wins = stats.mannwhitneyu(candidate, baseline, axis=1).statistic
    assert summary["probability_of_improvement"] == pytest.approx(wins.mean() / 49)
    profile = summary["profile"]
    shares = [(baseline / 1000 >= threshold).mean() for threshold in profile["thresholds"]]
    assert profile["baseline"] == pytest.approx(shares)
