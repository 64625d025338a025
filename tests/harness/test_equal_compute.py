"""The toy agent spends 60 FLOPs on learning and 40 on acting."""

import shutil

import pytest

from levergate.arm import Effort
from levergate.equal_compute import effort_to_match


def arms_run(campaign):
    return {run[0] for run in campaign.seeds_spent()}


def test_a_win_that_more_compute_alone_gives_is_no_win(campaign, monkeypatch):
    monkeypatch.setenv("TOY_PER_FLOP", "1")
    campaign.gate("longer", "Knob(learning=30)")
    result = campaign.run("--gate-record")
    result.stdout.fnmatch_lines(["NULL: Gain explained by compute*", "*GAIN EXPLAINED BY COMPUTE*"])
    row = campaign.rows()["longer"]
    assert (row["verdict"], row["passed"], row["flops_ratio"]) == ("null", False, 1.3)
    assert row["compute"]["north"]["equal_compute"]["flops"] == 130
    assert arms_run(campaign) == {"plain", "Knob", "plain*1.5*1.0"}
    shutil.rmtree(campaign.root / ".levergate")
    assert (campaign.run().ret, campaign.rows()["longer"]) == (0, row)


def test_a_costly_lever_that_also_beats_the_equal_compute_baseline_wins(campaign, monkeypatch):
    monkeypatch.setenv("TOY_PER_FLOP", "0.5")
    campaign.gate("planner", "Knob(gain=50, acting=40)", seeds=(5, 10))
    assert campaign.run().ret == 0
    row = campaign.rows()["planner"]
    assert (row["seeds"], row["final"]["overall"]["difference"]) == (5, pytest.approx(70))
    assert "also beats a baseline given as many: peak +41.7%" in row["notes"][-1]
    assert "plain*1.0*2.0" in arms_run(campaign)


def test_that_arm_runs_only_for_a_win_that_cost_over_a_tenth_more(campaign):
    campaign.gate("cheap", "Knob(gain=50, learning=10)")
    campaign.gate("useless", "Knob(gain=-0.5, learning=100)")
    campaign.run()
    assert campaign.verdicts() == {"cheap": "win", "useless": "null"}
    assert arms_run(campaign) == {"plain", "Knob"}


def test_a_gate_in_any_form_must_hold_against_it(campaign, monkeypatch):
    monkeypatch.setenv("TOY_PER_FLOP", "0.2")
    plain = "def test_it(final):\n    assert final.overall.low > 0"
    campaign.gate("plain", "Knob(learning=30)", plain)
    campaign.gate("opaque", "Knob(learning=30)", plain.replace("(final)", "(final, tmp_path)"))
    large = "def test_it(final, tmp_path):\n    assert final.wins(by=0.30)"
    campaign.gate("margin", "Knob(gain=26, learning=50)", large)
    campaign.run().assert_outcomes(passed=3, failed=3)


def test_an_agent_that_cannot_plan_more_gets_updates_instead(campaign, monkeypatch):
    monkeypatch.setenv("TOY_NO_PLANNER", "1")
    campaign.gate("planner", "Knob(gain=50, acting=30)")
    campaign.run()
    assert campaign.rows()["planner"]["compute"]["north"]["equal_compute"]["flops"] == 130


@pytest.mark.parametrize(
    ("learning", "acting", "effort"),
    [(90, 50, Effort(1.5, 1.25)), (120, 10, Effort(1.5, 1.0)), (70, 20, Effort())],
)
def test_the_net_excess_goes_where_the_lever_spends_it(learning, acting, effort):
    def spent(learning, acting):
        return {"learning_flops": learning, "acting_flops": acting, "flops": learning + acting}

    assert effort_to_match(spent(60, 40), spent(learning, acting)) == effort
