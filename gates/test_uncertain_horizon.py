"""Jumps err where the two models disagree, so a plan should stop trusting them there."""

import pytest

from gates.suites import JUMP_TASKS, LOOKS
from levergate import Experiment
from levers.jumpy import Jumpy
from levers.uncertain_horizon import UncertainHorizon
from worldmodels import TDMPC2

experiment = Experiment(
    baseline=TDMPC2(Jumpy()),
    candidate=TDMPC2(Jumpy(), UncertainHorizon()),
    tasks=JUMP_TASKS,
    seeds=LOOKS,
    baseline_pilots=5,
)
against_constant = Experiment(
    baseline=TDMPC2(Jumpy(), UncertainHorizon(flatness=1.0)),
    candidate=TDMPC2(Jumpy(), UncertainHorizon()),
    tasks=JUMP_TASKS,
    seeds=LOOKS,
    baseline_pilots=3,
)


@pytest.mark.mechanism
def test_disagreement_follows_the_error(pilot):
    assert pilot.candidate.error_correlation > 0.3


@pytest.mark.mechanism
def test_it_varies_enough_among_a_planners_actions(pilot):
    assert pilot.candidate.worst_doubt_variation > 0.5
    assert pilot.candidate.worst_doubt_ratio > 1.3


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)
