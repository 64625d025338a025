"""Jumps err where they leave a community, so a plan should stop trusting them there."""

import pytest

from gates.suites import JUMP_TASKS, LOOKS
from levergate import Experiment, falsifies_the_criterion
from levers.jump_length import JumpLength
from levers.jumpy import Jumpy
from worldmodels import TDMPC2

experiment = Experiment(
    baseline=TDMPC2(Jumpy()),
    candidate=TDMPC2(Jumpy(), JumpLength()),
    tasks=JUMP_TASKS,
    seeds=LOOKS,
    baseline_pilots=5,
    abstraction=True,
)
against_constant = Experiment(
    baseline=TDMPC2(Jumpy(), JumpLength(flatness=1.0)),
    candidate=TDMPC2(Jumpy(), JumpLength()),
    tasks=JUMP_TASKS,
    seeds=LOOKS,
    baseline_pilots=3,
)


@pytest.mark.mechanism
def test_jumps_err_more_at_boundaries(pilot):
    assert pilot.candidate.error_correlation > 0.15
    assert pilot.candidate.boundary_error_ratio > 1.1


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


@pytest.mark.experiment(experiment)
def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
