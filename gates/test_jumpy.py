"""One jump errs less than k single steps, so a planner that jumps sees further and earns more."""

import pytest

from gates.suites import LOOKS
from levergate import Experiment
from levers.consistency_horizon import ConsistencyHorizon
from levers.jumpy import Jumpy
from worldmodels import PANDA, TDMPC2

experiment = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(Jumpy()),
    tasks=PANDA,
    seeds=LOOKS,
    baseline_pilots=5,
)
against_horizon_8 = Experiment(
    baseline=TDMPC2(ConsistencyHorizon(horizon=8, rho=0.5)),
    candidate=TDMPC2(Jumpy()),
    tasks=PANDA,
    seeds=LOOKS,
    baseline_pilots=3,
)


@pytest.mark.mechanism
def test_one_jump_errs_less_than_k_steps(pilot):
    assert pilot.candidate.jump_error_ratio < 1


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)
