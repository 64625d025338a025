import math

import numpy as np
import pytest
from scipy import stats

from levergate.stats import Absolute, Ratio, ScoreRange, compare, lever_p_value, lever_verdict

JITTER = np.array([-2.0, -1, 0, 1, 2])
NAN = math.nan


def around(baseline, candidate, spread=1.0, **options):
    return compare(baseline + spread * JITTER, candidate + spread * JITTER, **options)


def tasks(*means):
    return {f"task{index}": mean + JITTER for index, mean in enumerate(means)}


@pytest.mark.parametrize(
    ("baseline", "candidate", "spread", "verdict"),
    [
        (100, 120, 1, "win"),
        (100, 110, 1, "win"),
        (100, 109, 1, "inconclusive"),
        (100, 105, 1, "null"),
        (100, 95, 1, "null"),
        (100, 90, 1, "harmful"),
        (100, 120, 20, "inconclusive"),
        (100, 100, 20, "inconclusive"),
        (-100, -80, 1, "win"),
        (-100, -120, 1, "harmful"),
    ],
)
def test_verdicts_weigh_the_interval_against_a_tenth_of_the_baseline(
    baseline, candidate, spread, verdict
):
    assert around(baseline, candidate, spread).verdict == verdict


@pytest.mark.parametrize(("margin", "points"), [(0.25, 50), (Absolute(7), 7), (Ratio(3), 400)])
def test_another_margin_rejudges_the_same_interval(margin, points):
    default = around(200, 230)
    other = default.at(margin)
    assert (other.overall.margin, other.low) == (pytest.approx(points), default.low)
    assert default.wins(by=margin) is (points <= 30)


def test_a_ratio_is_not_ruled_out_while_the_baseline_is_too_uncertain():
    baseline, candidate = 100 + 10 * JITTER, 265 + JITTER
    assert stats.ttest_ind(candidate, 3 * baseline, alternative="less").pvalue > 0.025
    result = compare(baseline, candidate, margin=Ratio(3))
    assert result.high < result.overall.margin
    assert result.verdict == "inconclusive"
    assert result.at(Ratio(5)).verdict == "null"


def test_two_against_one_out_of_a_thousand_is_not_a_win():
    assert around(1, 2, 0.01).verdict == "win"
    assert around(1, 2, 0.01, ranges=ScoreRange(0, 1000)).verdict == "null"
    baseline, candidate = (dict.fromkeys("ab", mean + JITTER / 100) for mean in (1, 2))
    assert compare(baseline, candidate, ranges=ScoreRange(0, 1000)).verdict == "null"


def test_a_ceiling_turns_a_null_into_no_headroom():
    assert around(850, 852, ranges=ScoreRange(0, 1000)).verdict == "null"
    result = around(850, 852, ranges=ScoreRange(0, 1000, ceiling=880)).overall
    assert (result.verdict, result.seeds_needed) == ("inconclusive", None)
    assert "No headroom" in result.notes[0]


def test_the_seeds_needed_match_the_textbook_sample_size():
    # A gain of half a standard deviation takes 64 seeds an arm for 80% power (Cohen 1988).
    spread = 40 / JITTER.std(ddof=1)
    assert around(100, 120, spread).overall.seeds_needed == 64
    assert around(200, 200, spread).overall.seeds_needed == 64


def test_a_gain_just_under_the_margin_is_not_promised_an_answer():
    result = around(100, 109.9, 10).overall
    assert result.seeds_needed is None
    assert "unlikely to settle" in result.notes[0]


def test_only_a_win_on_few_seeds_warns_of_unseen_failures():
    assert "fewer than 10 seeds" in around(100, 150).overall.notes[0]
    assert compare(np.tile(100 + JITTER, 2), np.tile(150 + JITTER, 2)).overall.notes == ()


def test_a_diverged_seed_takes_the_floor_and_is_shown():
    result = compare([5, 6, 7], [9, NAN, math.inf], ranges=ScoreRange(-1))
    assert result.scores["task"]["candidate"] == [9, -1, -1]
    assert result.to_json()["tasks"]["task"]["diverged"] == {
        "baseline": [],
        "candidate": ["1", "2"],
    }


def test_a_floor_above_real_scores_does_not_reward_divergence():
    result = compare([-50, -60, -70], [NAN] * 3, ranges=ScoreRange(0))
    assert result.scores["task"]["candidate"] == [-70] * 3


def test_diverging_more_often_vetoes_a_win():
    baseline = np.tile(100 + JITTER, 6)
    result = compare(baseline, [*(400 + baseline[:24]), *[NAN] * 6], ranges=ScoreRange(0))
    assert stats.fisher_exact([[6, 24], [0, 30]], "greater").pvalue < 0.025
    assert (result.verdict, result.wins(), result.wins(allow_divergence=True)) == (
        "win",
        False,
        True,
    )
    assert lever_verdict(result, result)[0] == "inconclusive"


@pytest.mark.parametrize(("on", "wins"), [(0.75, True), (3, True), (0.8, False), (1.0, False)])
def test_a_gate_can_ask_for_a_share_of_the_tasks(on, wins):
    assert compare(tasks(100, 100, 100, 100), tasks(120, 120, 120, 100)).wins(on=on) is wins


def test_one_marginal_win_among_many_tasks_is_taken_for_luck():
    baseline = tasks(*[10] * 26)
    marginal = compare(baseline, baseline | tasks(12.5))
    assert marginal["task0"].verdict == "win"
    assert not marginal.wins(on=1)
    assert compare(baseline, baseline | tasks(30)).wins(on=1)


@pytest.mark.parametrize(
    ("baseline", "candidate", "verdict"),
    [(0, 4, "win"), (0, 3, "inconclusive"), (0, 0, "inconclusive"), (5, 0, "harmful")],
)
def test_solved_rates_get_fishers_exact_test(baseline, candidate, verdict):
    result = compare(*([900] * hits + [0] * (5 - hits) for hits in (baseline, candidate)))
    solved = result.solved(above=500)["task"]
    table = [[candidate, 5 - candidate], [baseline, 5 - baseline]]
    assert solved.p_value == pytest.approx(stats.fisher_exact(table, "greater").pvalue)
    assert (solved.baseline, solved.candidate, solved.verdict) == (baseline, candidate, verdict)
    assert result.solves_more(500) is (verdict == "win")


def test_solved_rates_add_up_over_tasks():
    # Each task alone has p = 1/12, so the two together have 1/144.
    result = compare(dict.fromkeys("ab", (0,) * 5), dict.fromkeys("ab", (1, 1, 1, 0, 0)))
    assert result.solves_more(0.5)
    assert not result.solves_more(0.5, on=1)


def test_more_seeds_on_the_easy_task_do_not_count_as_solving_more():
    result = compare({"easy": [1] * 3, "hard": [0] * 20}, {"easy": [1] * 20, "hard": [0] * 3})
    assert not result.solves_more(0.5)


@pytest.mark.parametrize(
    ("peak", "final", "verdict", "says"),
    [
        (150, 150, "win", "both win"),
        (150, 100, "split", "Peak wins; final is null"),
        (109, 150, "split", "final wins"),
        (150, 50, "harmful", "Peak wins; final is harmful"),
        (100, 100, "null", "ruled out"),
        (100, 109, "inconclusive", "seeds would settle it"),
    ],
)
def test_a_levers_verdict_joins_peak_and_final(peak, final, verdict, says):
    given, reason = lever_verdict(around(100, peak), around(100, final))
    assert given == verdict
    assert says in reason


def test_a_lever_that_harms_a_task_is_no_win_and_the_task_is_named():
    both = compare(tasks(100, 100, 100, 100), tasks(160, 160, 160, 80))
    verdict, reason = lever_verdict(both, both)
    assert verdict == "inconclusive"
    assert "harms task3" in reason


def test_a_levers_p_value_is_its_weaker_measures_over_the_looks_share():
    weaker = stats.ttest_ind(104 + JITTER, 100 + JITTER, alternative="greater").pvalue
    assert lever_p_value(around(100, 150), around(100, 104)) == pytest.approx(weaker)
    interim = [around(100, mean, alpha=0.0025) for mean in (150, 104)]
    assert lever_p_value(*interim) == pytest.approx(10 * weaker)
    assert lever_p_value(around(100, 150), compare([1, 2], [3, 4])) == 1.0


def test_three_seeds_claim_no_more_than_six_coin_flips_can():
    certain = compare([1, 2, 3], [1001, 1002, 1003])
    assert lever_p_value(certain, certain) == 1 / 64
