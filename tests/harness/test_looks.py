import numpy as np
from campaigns import STANDARD_GATES

from levergate.rehearsal import rehearse
from levergate.stats import Absolute, compare, look_level
from levergate.stats.one_task import task_interval
from levergate.stats.power import follow_looks
from levergate.stopping import decide

LOOKS = (5, 10, 15, 20)


def test_planned_looks_stop_at_a_win_at_harm_or_when_a_win_is_unlikely(campaign):
    campaign.gate("good", "Knob(gain=50)", seeds=LOOKS)
    campaign.gate("bad", "Knob(gain=-50)", seeds=LOOKS)
    campaign.gate("hopeless", "Knob(gain=-15, noise=20)", seeds=LOOKS)
    result = campaign.run()
    assert campaign.verdicts() == {"good": "win", "bad": "harmful", "hopeless": "abandoned"}
    result.stdout.fnmatch_lines(["FAILED gates/test_hopeless.py::test_peak - ABANDONED: *"])
    assert len(campaign.seeds_spent()) == 4 * 5
    assert campaign.rows()["good"]["final"]["alpha"] == 0.0025


def test_an_undecided_look_adds_seeds_and_keeps_those_it_has(campaign):
    campaign.gate("noisy", "Knob(gain=30, noise=22)", seeds=LOOKS)
    campaign.run()
    row = campaign.rows()["noisy"]
    assert row["looks"][0] == {"seeds": 5, "alpha": 0.0025, "decision": "continue"}
    spent = campaign.seeds_spent()
    assert len(spent) == len(set(spent)) == 2 * row["seeds"] > 10


def test_stopping_follows_the_gates_own_margin_whichever_gates_are_selected(campaign):
    # A gain of 50 is a win at the default margin, and hopeless against one of 500%.
    gates = STANDARD_GATES.replace("final.wins(by=0.10)", "final.wins(by=5.0)")
    campaign.gate("greedy", "Knob(gain=50)", gates, seeds=LOOKS)
    campaign.run("-k", "test_peak")
    assert campaign.rows()["greedy"]["looks"][-1]["decision"] == "abandon"


def test_gates_that_claim_no_win_get_every_seed(campaign):
    gate = "def test_no_worse(final):\n    assert final.overall.low > -5"
    campaign.gate("equal", "Knob(gain=-1)", gate, seeds=(5, 10))
    assert campaign.run().ret == 0
    assert campaign.rows()["equal"]["looks"][-1] == {"seeds": 10, "alpha": 0.02, "decision": "last"}


def test_a_win_that_a_gate_denies_or_can_do_without_abandons_nothing(campaign):
    sane = "def test_sane(final):\n    assert not final.wins(by=3.0)"
    either = "def test_either(peak, final):\n    assert final.wins() or peak.wins()"
    campaign.gate("denied", "Knob(gain=20, noise=15)", STANDARD_GATES + sane, seeds=(5, 10, 20))
    campaign.gate("either", "Knob(early=20, noise=15)", either, seeds=(5, 10, 20))
    assert campaign.run().ret == 0
    assert campaign.verdicts() == {"denied": "win", "either": "split"}


def test_a_gate_on_a_share_of_tasks_stops_at_harm(campaign):
    gates = STANDARD_GATES.replace("by=0.10", "on=0.75")
    campaign.gate("bad", "Knob(gain=-50)", gates, seeds=LOOKS, tasks="TASKS")
    campaign.run()
    assert campaign.rows()["bad"]["looks"] == [{"seeds": 5, "alpha": 0.0025, "decision": "harm"}]


def test_the_simulation_behind_the_power_stops_where_a_session_would():
    gains = np.linspace(-4, 4, 40)
    baseline, noise = np.random.default_rng(0).standard_normal((2, len(gains), LOOKS[-1]))
    candidate = noise + gains[:, None]

    def session(old, new):
        for index, seeds in enumerate(LOOKS):
            alpha = look_level(LOOKS, index)
            found = {"final": compare(old[:seeds], new[:seeds], margin=Absolute(1), alpha=alpha)}
            gates = rehearse([lambda fixtures: fixtures["final"].wins()], found, None)
            if (decision := decide(found, gates, seeds, LOOKS)) != "continue":
                break
        return seeds, gates.held[0], decision

    def intervals_at(trials, seeds, alpha):
        return [task_interval(baseline[trials, :seeds], candidate[trials, :seeds], alpha)]

    seeds, won, decisions = zip(*map(session, baseline, candidate), strict=True)
    simulated = follow_looks(intervals_at, LOOKS, 1.0, len(gains))
    assert (tuple(simulated.seeds), tuple(simulated.won)) == (seeds, won)
    assert set(decisions) == {"win", "harm", "abandon", "last"}
