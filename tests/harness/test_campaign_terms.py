"""Tasks by profile, reference arms, the stated power and the criterion's prediction."""

import pytest
from campaigns import STANDARD_GATES

from levergate import Experiment, LevergateError, Reference, ScoreRange, Share, compare
from levergate.prediction import beside_the_outcome

HEAD = "from levergate import Reference, Share, falsifies_the_criterion"
TASKS = ("north", "south", "east", "west")


def test_each_profile_runs_its_own_tasks_and_one_that_has_none_says_so(campaign):
    campaign.gate("idea", tasks='{"laptop": ["east"], "debug": SUITE}')
    campaign.run()
    assert {task for _, task, *_ in campaign.runs()} == {"east"}
    campaign.run("--gate-profile=paper").stdout.fnmatch_lines(["*none are given for the paper*"])


def test_a_mechanism_check_reads_a_reference_that_spends_no_seeds_and_is_recorded(campaign):
    check = """
        @pytest.mark.mechanism
        def test_it(pilot):
            assert pilot.other.each("gain") == [7, 7]
            # Pilots score 100 + 7 + 2·(seed mod 5 − 2)/√2.5, of 500.
            assert pilot["north"].other.final_share == pytest.approx((107 - 3 / 2.5**0.5) / 500)

        def test_final(final):
            assert final.wins()
        """
    references = '{"other": Reference(Toy(Knob(gain=7)), ["west"])}'
    campaign.gate("idea", tests=check, head=HEAD, references=references, pilots=2)
    assert campaign.run("--gate-record").ret == 0
    assert [int(seed) for _, task, seed, *_ in sorted(campaign.runs()) if task == "west"] == [
        1_000_000,
        1_000_001,
    ]
    trained = campaign.runs()
    assert (campaign.run().ret, campaign.runs()) == (0, trained)
    campaign.edit("gates/test_idea.py", '["west"]', '["east"]')
    campaign.run().stdout.fnmatch_lines(["*the reference other was*west, and is*east*"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tasks": {"desktop": ["north"]}}, "unknown profile 'desktop'"),
        ({"tasks": {"laptop": 3}}, "give a list of task names"),
        ({"references": {"other": "an arm"}}, "give a dict such as"),
        ({"references": {"baseline": Reference(None)}}, "pilot.baseline cannot name one"),
        ({"baseline_pilots": 0}, "baseline_pilots=0: give a count"),
    ],
)
def test_a_bad_term_is_named(options, message):
    with pytest.raises(LevergateError, match=message):
        Experiment(baseline=None, candidate=None, **options)


def test_the_power_is_registered_before_the_first_seed_from_the_baselines_pilots(campaign):
    campaign.gate("idea", baseline_pilots=5)
    campaign.run("--gate-workers=1")
    order = [(levers, int(seed) >= 1_000_000) for levers, _, seed, *_ in campaign.runs()]
    assert sorted(order[:6]) == [("Knob", True)] + [("plain", True)] * 5
    (start,) = (it for it in campaign.registry() if it["event"] == "start")
    assert campaign.rows()["idea"]["power"] == start["power"]
    assert (start["power"]["runs"], start["power"]["spread"]) == (5, pytest.approx(2 / 100))
    # The gain must clear the margin of 10%, and the arms' difference has a standard error of 1.3%.
    assert 0.10 + 0.84 * 0.0126 < start["power"]["gain"] < 0.10 + 2 * 0.0126


def test_a_share_of_the_range_is_a_threshold_on_each_tasks_own_scale():
    ranges = {"long": ScoreRange(0, 1000), "short": ScoreRange(100, 200)}
    scores = {"long": [399, 401, 150], "short": [139, 141, 150]}
    solved = compare(scores, scores, ranges=ranges).solved(Share(0.4))
    assert [solved[task].baseline for task in ranges] == [1, 2]
    with pytest.raises(LevergateError, match="on long, which has no highest score"):
        compare(scores, scores).solved(Share(0.4))


def test_an_abstraction_lever_has_a_prediction_even_if_it_is_killed(campaign):
    rule = """
def test_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
"""
    campaign.gate("live", tests=STANDARD_GATES + rule, head=HEAD, abstraction=True)
    campaign.gate("dead", "Knob(live=False)", abstraction=True)
    campaign.run("--gate-record")
    assert campaign.run().ret == 0
    # The toy's value is linear in its latent, which is white noise.
    found = {name: row["criterion"] for name, row in campaign.rows().items()}
    assert {it["prediction"] for it in found.values()} == {"no gain"}
    assert (found["live"]["outcome"], found["dead"]["outcome"]) == ("contradicted", "untested")


@pytest.mark.parametrize(
    ("probes", "wins", "verdict", "prediction", "outcome"),
    [
        ("rrrh", "+++0", "win", "no gain", "falsified"),
        ("rrrh", "++0+", "win", "no gain", "contradicted"),
        ("rrnn", "++++", "win", "no gain", "contradicted"),
        ("rrrh", "000+", "inconclusive", "no gain", "untested"),
        ("rrrr", "0000", "null", "no gain", "consistent"),
        ("rrrr", "0000", "abandoned", "no gain", "untested"),
        ("hhhr", "+++0", "win", "abstraction may help", "consistent"),
        ("hhhh", "0000", "null", "abstraction may help", "counts against"),
        ("hhrr", "0000", "null", "differs by task", "consistent"),
        ("iiii", "++++", "win", "none", "untested"),
    ],
)
def test_the_criterion_can_lose(probes, wins, verdict, prediction, outcome):
    kinds = {"r": "redundant", "n": "no structure", "h": "headroom", "i": "inconclusive"}
    passed = {"r": True, "n": True, "h": False, "i": None}
    results = {
        task: [{"verdict": kinds[it], "c1": {"passed": passed[it]}}]
        for task, it in zip(TASKS, probes, strict=True)
    }
    plain = [99, 100, 101, 100, 100]
    gained = {
        task: [score + 50 * (it == "+") for score in plain]
        for task, it in zip(TASKS, wins, strict=True)
    }
    comparison = compare(dict.fromkeys(TASKS, plain), gained)
    found = beside_the_outcome(results, {"peak": comparison, "final": comparison}, verdict)
    assert (found["prediction"], found["outcome"]) == (prediction, outcome)
