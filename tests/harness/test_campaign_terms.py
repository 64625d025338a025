"""Tasks by profile, reference arms, the stated power and the criterion's prediction."""

import shutil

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
        ({"references": {"equal_compute": Reference(None)}}, "pilot.equal_compute cannot name"),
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


READS_THE_REFERENCE = f"""
@pytest.mark.mechanism
def test_it(pilot):
    assert pilot.other.gain == 7
{STANDARD_GATES}"""


def test_an_amended_reference_is_never_judged_on_the_recorded_pilots_of_the_old_one(campaign):
    references = '{"other": Reference(Toy(Knob(gain=7)))}'
    campaign.gate("idea", tests=READS_THE_REFERENCE, head=HEAD, references=references)
    assert campaign.run("--gate-record").ret == 0
    campaign.edit("gates/test_idea.py", "Knob(gain=7)", "Knob(gain=8)")
    result = campaign.run("--gate-amend=another reference", "--gate-record")
    result.stdout.fnmatch_lines(["*has no pilots of the reference other as it now is. Remove it*"])
    assert campaign.verdicts() == {"idea": "error"}
    shutil.rmtree(campaign.root / "reports/evidence/laptop/idea")
    campaign.run()
    assert campaign.verdicts() == {"idea": "killed"}


def test_an_amended_count_of_pilots_is_never_judged_on_the_recorded_ones(campaign):
    campaign.gate("idea", pilots=1)
    assert campaign.run("--gate-record").ret == 0
    campaign.edit("gates/test_idea.py", "pilots=1", "pilots=3")
    campaign.run("--gate-amend=more").stdout.fnmatch_lines(["*not recorded with pilots=3. Remove*"])
    assert campaign.verdicts() == {"idea": "error"}


def test_a_stricter_gate_does_not_hide_a_win_from_the_criterion(campaign):
    gates = "def test_both(peak, final): assert peak.wins(by=5.0) and final.wins(by=5.0)"
    campaign.gate("idea", tests=gates, abstraction=True)
    campaign.run()
    row = campaign.rows()["idea"]
    assert (row["passed"], row["criterion"]["outcome"]) == (False, "contradicted")


def test_a_record_that_lacks_the_baselines_probes_is_an_error_and_keeps_the_ledger(campaign):
    check = "@pytest.mark.mechanism\ndef test_it(pilot): assert pilot.candidate.probes.verdict\n"
    campaign.gate("idea", tests=check + STANDARD_GATES, abstraction=False)
    assert campaign.run("--gate-record").ret == 0
    campaign.edit("gates/test_idea.py", "abstraction=False", "abstraction=True")
    campaign.run("--gate-amend=it abstracts")
    row = campaign.rows()["idea"]
    assert (row["verdict"], "criterion" in row) == ("error", False)
    assert "has no probes of the baseline" in row["reason"]


def test_terms_that_commands_or_logs_cannot_honour_are_refused_before_any_run(campaign):
    def command(flags):
        return f"Command('{{python}} -V {{seed}} {{out}} {flags}')"

    commands = {"baseline": command("{task} a"), "candidate": command("{task} b"), "head": HEAD}
    logs = {"baseline": "Logs('a')", "candidate": "Logs('b')", "tasks": "()", "head": HEAD}
    references = f'{{"other": Reference({command("c")})}}'
    campaign.gate("opaque", **commands, tasks="TASKS", abstraction=True)
    campaign.gate("fixed", **commands, tasks="TASKS", references=references)
    campaign.gate("probed", **logs, abstraction=True)
    campaign.gate("referred", **logs, references=references)
    campaign.run()
    reasons = {name: row["reason"] for name, row in campaign.rows().items()}
    assert "Command has no latent to probe" in reasons["opaque"]
    assert "each command must pass {task} on" in reasons["fixed"]
    assert "no pilots, so they take no abstraction=" in reasons["probed"]
    assert "no pilots, so they take no references=" in reasons["referred"]
    assert not (campaign.root / ".levergate/runs").exists()


def test_a_plan_counts_only_the_pilots_that_will_be_trained(campaign):
    references = '{"same": Reference(Toy())}'
    campaign.gate("idea", head=HEAD, references=references, baseline_pilots=5)
    campaign.run("--gate-plan").stdout.fnmatch_lines(["*6 pilot runs, then 10 runs"])
    campaign.run("--gate-record")
    assert len(campaign.runs()) == 6 + 10
    # The power is stated once, so a replication needs no more pilots of the baseline.
    campaign.run("--gate-plan", "--gate-rerun").stdout.fnmatch_lines(["*2 pilot runs, then 10*"])
    campaign.run("--gate-pilot", "--gate-rerun")
    assert len(campaign.runs()) == 6 + 10 + 2


def test_a_prediction_and_a_reference_last_through_debug_a_rerun_and_moved_code(campaign):
    terms = {"references": '{"other": Reference(Toy(Knob(gain=7)))}', "abstraction": True}
    campaign.gate("idea", tests=READS_THE_REFERENCE, head=HEAD, **terms)

    def judged(*options):
        assert campaign.run(*options).ret == 0
        row = campaign.rows()["idea"]
        assert row["criterion"]["prediction"] == "no gain"
        return row

    judged("--gate-profile=debug")
    judged("--gate-record")
    assert judged("--gate-rerun")["replication"]
    campaign.edit("toy.py", "level = 100", "level = 50 + 50")
    assert judged()["stale"]
    judged("--gate-pilot")
    assert not judged()["stale"]
