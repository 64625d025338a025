"""Behavioural clustering helps the worst seeds most."""

import pytest

from gates.suites import LOOKS
from levergate import Experiment, Share, falsifies_the_criterion
from levers.behavioural_clustering import BehaviouralClustering
from worldmodels import DENSE, TDMPC2

WEAK = 0.65  # of a task's range

experiment = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(BehaviouralClustering()),
    tasks=DENSE,
    seeds=LOOKS,
    pilots=3,
    baseline_pilots=5,
    abstraction=True,
)


@pytest.mark.mechanism
def test_the_plain_agent_has_three_weak_seeds(pilot):
    assert sum(share < WEAK for share in pilot.baseline.each("final_share")) >= 3


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


def test_fewer_seeds_are_weak(final):
    assert final.solves_more(above=Share(WEAK))


def test_the_worst_seed_is_better(final):
    assert all(min(it["candidate"]) > min(it["baseline"]) for it in final.scores.values())


def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
