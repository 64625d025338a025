"""Weighting late steps nearly as much as early ones makes long plans accurate, on any task."""

import pytest

from gates.suites import HORIZON_TASKS, LOOKS
from levergate import Experiment
from levers.consistency_horizon import ConsistencyHorizon
from worldmodels import TDMPC2

experiment = Experiment(
    baseline=TDMPC2(ConsistencyHorizon(rho=0.5)),
    candidate=TDMPC2(ConsistencyHorizon()),
    tasks=HORIZON_TASKS,
    seeds=LOOKS,
    baseline_pilots=3,
)
against_plain = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(ConsistencyHorizon()),
    tasks=HORIZON_TASKS,
    seeds=LOOKS,
    baseline_pilots=5,
)


@pytest.mark.mechanism
def test_the_nine_step_error_falls_by_a_tenth(pilot):
    assert pilot.candidate.last_step_error <= 0.9 * pilot.baseline.last_step_error


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


@pytest.mark.experiment(against_plain)
def test_it_solves_the_sparse_task_and_loses_on_no_other(final):
    assert final["CartpoleSwingupSparse"].candidate >= 400
    assert all(final[it].difference >= 0 for it in final.tasks if it != "CartpoleSwingupSparse")
