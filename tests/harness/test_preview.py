import re

from scipy.optimize import brentq
from scipy.stats import nct, t


def test_a_plan_counts_shared_runs_once_and_runs_and_writes_nothing(campaign, monkeypatch):
    monkeypatch.setenv("TOY_NEEDS", "600 0")
    campaign.gate("one", seeds=(5, 10))
    campaign.gate("two", "Knob(gain=60)", seeds=(5, 10))
    result = campaign.run("--gate-plan", "--gate-workers=2")
    result.stdout.fnmatch_lines(
        [
            "one (laptop): not yet registered",
            "  to do  2 pilot runs, then 10 runs to the first look and at most 20",
            "  time   about 60 minutes; at most about 110 minutes",
            "  power  80% on peak and final needs a gain of at least * standard deviations*",
            "In all: 18 runs to the first looks (about 90 minutes), and at most 33 *",
        ]
    )
    assert (result.ret, campaign.runs(), (campaign.root / "reports").exists()) == (0, [], False)


def test_after_pilots_it_states_the_gain_that_the_whole_gate_can_detect(campaign):
    gates = "def test_both(peak, final):\n    assert peak.wins(by={0}) and final.wins(by={0})"
    campaign.gate("any", tests=gates.format(0), pilots=5)
    campaign.gate("large", tests=gates.format(0.3), pilots=5)
    campaign.run("--gate-pilot")
    text = campaign.run("--gate-plan").stdout.str()
    assert text.count("0 pilot runs, then 10 runs") == text.count("spread of 2.0% in 5 base") == 2
    small, large = map(int, re.findall(r"at a gain of (\d+)%", text))
    # One t test needs this many deviations. Two measures that must both win need somewhat more.
    one_test = brentq(lambda d: nct.sf(t.isf(0.025, 8), 8, d * 2.5**0.5) - 0.8, 1, 4)
    assert 2 * one_test - 0.5 <= small <= 2 * 1.3 * one_test
    assert large in (31, 32)  # the margin, and about a standard error of 1.3


def test_a_profile_too_large_for_the_machine_says_so_before_it_starts(campaign, monkeypatch):
    campaign.gate("good")
    for needs, message in {
        f"{10 * 86400} 0": "12 runs to the first look would take about 60 days on the abacus",
        f"1 {3 * 2**30}": "a run of north needs about 3.0 GiB, and the abacus has 1.0",
    }.items():
        monkeypatch.setenv("TOY_NEEDS", needs)
        result = campaign.run("--gate-profile=paper", "--gate-workers=2")
        result.stdout.fnmatch_lines(
            [f"The paper profile is too large for this machine: {message}*"]
        )
        assert (result.ret, campaign.runs(), campaign.registry()) == (1, [], [])
    monkeypatch.setenv("TOY_NEEDS", f"{10 * 86400} 0")
    assert campaign.run("--gate-profile=paper", "--gate-max-hours=9999").ret == 0
