"""Each situation's pytest outcome, exit status and ledger row."""

import textwrap
import xml.etree.ElementTree as ET

import pytest
from campaigns import STANDARD_GATES

MECHANISM = """
@pytest.mark.mechanism
def test_it_acts(pilot):
    assert pilot.candidate.gain > pilot.baseline.gain + {}
"""


def test_a_real_gain_passes_and_is_in_the_ledger_and_the_report(campaign):
    campaign.gate("good", tests=MECHANISM.format(1) + STANDARD_GATES)
    result = campaign.run()
    result.assert_outcomes(passed=4)
    assert result.ret == 0
    result.stdout.fnmatch_lines(
        ["*= ledger =*", "good*WIN*passed*5*", "Report: reports/index.html"]
    )
    row = campaign.rows()["good"]
    stated = {name: row[name] for name in ("profile", "passed", "post_hoc", "recorded", "seeds")}
    assert stated == {
        "profile": "laptop",
        "passed": True,
        "post_hoc": False,
        "recorded": False,
        "seeds": 5,
    }
    assert row["final"]["overall"]["difference"] == pytest.approx(50)
    page = (campaign.root / "reports" / "index.html").read_text()
    for text in ("Adds `gain` to every evaluation.", "assert final.wins(by=0.10)", "test_it_acts"):
        assert text in page


def test_a_failed_gate_is_labelled_with_its_verdict_and_shows_its_seeds(campaign):
    campaign.gate("null", "Knob(gain=0.5)")
    campaign.gate("harmful", "Knob(gain=-40)")
    campaign.gate("split", "Knob(early=50)")
    campaign.gate("inconclusive", "Knob(gain=5, noise=25)")
    result = campaign.run("--junitxml=junit.xml")
    assert result.ret == 1
    for name, verdict in campaign.verdicts().items():
        assert verdict == name
        result.stdout.fnmatch_lines(
            [f"FAILED gates/test_{name}.py::test_final - {name.upper()}: *"]
        )
    result.stdout.fnmatch_lines(
        ["*assert final.wins(by=0.10)", "*interval*margin*", "north, by seed"]
    )
    failures = ET.parse(campaign.root / "junit.xml").findall(".//failure")
    assert len(failures) == 7


def test_a_failed_mechanism_check_or_a_dead_lever_is_killed_before_any_seed(campaign):
    campaign.gate("weak", tests=MECHANISM.format(99) + STANDARD_GATES)
    campaign.gate("dead", "Knob(gain=50, live=False)")
    result = campaign.run()
    result.assert_outcomes(passed=1, failed=2, skipped=4)
    result.stdout.fnmatch_lines(["KILLED: Knob is not live*", "KILLED: test_it_acts failed*"])
    assert campaign.verdicts() == {"weak": "killed", "dead": "killed"}
    assert campaign.seeds_spent() == []


@pytest.mark.parametrize("selection", [("-k", "test_peak"), ("gates/test_weak.py::test_peak",)])
def test_selecting_a_gate_cannot_skip_its_mechanism_check(campaign, selection):
    campaign.gate("weak", tests=MECHANISM.format(99) + STANDARD_GATES)
    campaign.run(*selection)
    assert (campaign.verdicts(), campaign.seeds_spent()) == ({"weak": "killed"}, [])


def test_a_deselected_gate_leaves_its_lever_incomplete_and_other_rows_as_they_were(campaign):
    campaign.gate("one")
    campaign.gate("two")
    campaign.run()
    assert campaign.run("-k", "one and peak").ret == 0
    assert campaign.verdicts() == {"one": "incomplete", "two": "win"}
    assert not campaign.rows()["one"]["passed"]
    (campaign.root / "gates" / "test_two.py").unlink()
    campaign.run()
    assert campaign.verdicts() == {"one": "win"}


def test_last_failed_and_exit_first_work_as_usual_and_lose_no_rows(campaign):
    campaign.gate("a_null", "Knob(gain=0.5)")
    campaign.gate("b_good")
    campaign.run()
    campaign.run("--lf").assert_outcomes(passed=1, failed=2)
    assert campaign.verdicts() == {"a_null": "null", "b_good": "win"}
    campaign.run("-x").assert_outcomes(passed=2, failed=1)
    assert campaign.verdicts() == {"a_null": "incomplete", "b_good": "win"}
    campaign.gate("b_good", "Knob(gain=60)")
    campaign.run("-x", "--gate-amend=stronger")
    assert campaign.verdicts()["b_good"] == "incomplete"


def test_gates_in_classes_and_subfolders_are_selected_by_node_id(campaign):
    gates = "class TestIt:\n    def test_final(self, final):\n        assert final.wins()"
    campaign.gate("classy", tests=gates)
    campaign.gate("good")
    campaign.gate("deep", "Local(50)", head="class Local(Knob): pass")
    (campaign.root / "gates" / "zz").mkdir()
    (campaign.root / "gates" / "test_deep.py").rename(campaign.root / "gates/zz/test_deep.py")
    good = "gates/test_good.py"
    ids = f"{good}::test_peak", "gates/test_classy.py::TestIt::test_final", "gates/zz"
    assert campaign.run(*ids, f"{good}::test_final").ret == 0
    assert campaign.verdicts() == {"good": "win", "classy": "win", "deep": "win"}


def test_a_failed_subtest_fails_its_check(campaign):
    check = """
    @pytest.mark.mechanism
    def test_each(pilot, subtests):
        for least in (99, 1):
            with subtests.test():
                assert pilot.candidate.gain > least
    """
    campaign.gate("weak", tests=textwrap.dedent(check) + STANDARD_GATES)
    assert campaign.run("--gate-record").ret == 1
    assert (campaign.verdicts(), campaign.seeds_spent()) == ({"weak": "killed"}, [])
    assert campaign.run().ret == 0


def test_the_verdict_is_at_the_strictest_margin_required_however_the_gates_are_written(campaign):
    both = "def test_x(peak, final, by):\n    assert peak.wins(by)\n    assert final.wins(by)"
    sane = "def test_sane(final):\n    assert not final.wins(by=1.0)\n"
    percent = "@pytest.fixture\ndef by(request):\n    return request.param / 100\n"
    cases = {
        "rising": (f"@pytest.mark.parametrize('by', [0.1, 0.5])\n{both}", "null"),
        "falling": (f"@pytest.mark.parametrize('by', [0.5, 0.1])\n{both}", "null"),
        "negated": (sane + STANDARD_GATES, "win"),
        "indirect": (
            f"{percent}@pytest.mark.parametrize('by', [10], indirect=True)\n{both}",
            "win",
        ),
    }
    for name, (gates, _) in cases.items():
        campaign.gate(name, "Knob(gain=30)", gates)
    campaign.run()
    assert campaign.verdicts() == {name: verdict for name, (_, verdict) in cases.items()}


def test_collecting_trains_and_writes_nothing(campaign):
    campaign.gate("good")
    campaign.run("--collect-only", "-q").stdout.fnmatch_lines(["*::test_lever_is_live", "3 tests*"])
    assert not {".levergate", "reports", "runs.txt"} & {it.name for it in campaign.root.iterdir()}


def test_the_ledger_uses_the_margin_and_the_share_of_tasks_that_the_gates_state(campaign):
    campaign.gate("modest", "Knob(gain=8)", STANDARD_GATES.replace("0.10", "0.02"))
    campaign.gate("greedy", "Knob(gain=20)", STANDARD_GATES.replace("0.10", "Absolute(60)"))
    narrow = STANDARD_GATES.replace("final.wins(by=0.10)", "final.wins(on=4)")
    campaign.gate("narrow", "Knob(gain=50, only_on=TASKS[:3])", narrow, tasks="TASKS")
    campaign.run()
    assert campaign.verdicts() == {"modest": "win", "greedy": "null", "narrow": "split"}


def test_each_experiment_of_a_file_gets_a_row(campaign):
    sweep = """
    sweep = {
        f"gain={gain}": Experiment(baseline=Toy(), candidate=Toy(Knob(gain)), tasks=SUITE)
        for gain in (1, 40)
    }

    def test_all(final):
        assert final["north"].high > 0

    @pytest.mark.experiment(experiment)
    def test_only_the_first(area):
        assert area.overall.difference > 45
    """
    campaign.gate("many", tests=sweep)
    campaign.run().assert_outcomes(passed=7)
    assert campaign.verdicts() == {"many": "win", "many.gain=1": "null", "many.gain=40": "win"}


def test_debug_uses_three_seeds_and_has_a_row_of_its_own(campaign):
    campaign.gate("good", seeds=(10, 20))
    result = campaign.run("--gate-profile=debug")
    result.stdout.fnmatch_lines(["*not a finding*"])
    assert (campaign.rows()["good"]["profile"], len(campaign.seeds_spent())) == ("debug", 6)
    campaign.run()
    assert (campaign.rows()["good"]["profile"], len(campaign.seeds_spent())) == ("laptop", 26)


def test_a_diverged_seed_takes_the_floor_and_is_shown(campaign):
    campaign.gate("unstable", "Knob(gain=50, fault='nan')")
    campaign.run()
    result = campaign.rows()["unstable"]["final"]["tasks"]["north"]
    assert (result["scores"]["candidate"][0], result["diverged"]["candidate"]) == (0, ["0"])


def test_a_marginal_win_among_many_levers_does_not_survive_holm(campaign):
    campaign.gate("clear")
    campaign.gate("marginal", "Knob(gain=27, noise=14)")
    for index in range(8):
        campaign.gate(f"dead{index}", "Knob(live=False)")
    campaign.run()
    clear, marginal = (campaign.rows()[name] for name in ("clear", "marginal"))
    assert 0.025 / 9 < marginal["p_value"] < 0.025
    assert (clear["survives_holm"], marginal["survives_holm"]) == (True, False)


def test_finished_logs_are_judged_post_hoc_without_training(campaign):
    for arm, scores in {"old": "10\n11\n12\n10.5\n", "new": "20\n21\n22\n20.5\n"}.items():
        campaign.write(f"runs/{arm}.txt", scores)
    arms = {"baseline": "Logs('runs/old.txt')", "candidate": "Logs('runs/new.txt')", "tasks": "()"}
    campaign.gate("earlier", **arms)
    campaign.run().assert_outcomes(passed=2)
    row = campaign.rows()["earlier"]
    assert (row["verdict"], row["post_hoc"], row["final"]["overall"]["difference"]) == (
        "win",
        True,
        10,
    )
