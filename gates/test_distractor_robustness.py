"""Behavioural clustering ignores observations that predict no reward, so distractors cost less."""

import pytest

from gates.suites import DISTRACTED, LOOKS, UNDISTRACTED
from levergate import Experiment, Ratio, Reference, falsifies_the_criterion
from levers.behavioural_clustering import BehaviouralClustering
from worldmodels import TDMPC2

experiment = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(BehaviouralClustering()),
    tasks=DISTRACTED,
    seeds=LOOKS,
    pilots=3,
    baseline_pilots=5,
    steps={"paper": 500_000},
    references={"undistracted": Reference(TDMPC2(), UNDISTRACTED)},
    abstraction=True,
)


@pytest.mark.mechanism
def test_distractors_cost_the_plain_agent_a_fifth(pilot):
    assert pilot.baseline.final_share <= 0.8 * pilot.undistracted.final_share


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=Ratio(1.5))


def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
