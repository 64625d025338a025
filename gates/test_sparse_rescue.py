"""Behavioural clustering spreads a rare reward over its cluster, so more seeds solve the task."""

import pytest

from gates.suites import LOOKS
from levergate import Experiment, Share, falsifies_the_criterion
from levers.behavioural_clustering import BehaviouralClustering
from worldmodels import SPARSE, TDMPC2

experiment = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(BehaviouralClustering()),
    tasks=SPARSE,
    seeds=LOOKS,
    pilots=3,
    baseline_pilots=5,
    abstraction=True,
)


@pytest.mark.mechanism
def test_the_plain_agent_solves_under_half(pilot):
    solved = [share > 0.4 for share in pilot.baseline.each("final_share")]
    assert sum(solved) < len(solved) / 2


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


def test_more_seeds_solve_half_the_tasks(final):
    assert final.solves_more(above=Share(0.4), on=0.5)


def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
