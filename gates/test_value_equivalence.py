"""Matching values across a jump frees capacity that the latent spends elsewhere.

No check here reads the probes, since a lever that the criterion could kill could not test it.
"""

import pytest

from gates.suites import LOOKS, PARTLY_DISTRACTED
from levergate import Experiment, falsifies_the_criterion
from levers.jumpy import Jumpy
from levers.value_equivalence import ValueEquivalence
from worldmodels import TDMPC2


def weighted(weight):
    return Experiment(
        baseline=TDMPC2(Jumpy()),
        candidate=TDMPC2(Jumpy(), ValueEquivalence(weight=weight)),
        tasks=PARTLY_DISTRACTED,
        seeds=LOOKS,
        pilots=3,
        baseline_pilots=5,
        abstraction=True,
    )


# The original's λ of 0.5, and of 0.05, 0.1 and 0.2, each over 20.
experiment = weighted(0.025)
sweep = {f"weight={weight}": weighted(weight) for weight in (0.0025, 0.005, 0.01)}


@pytest.mark.mechanism
def test_jumps_keep_their_value_better(pilot):
    assert pilot.candidate.jump_value_error < pilot.baseline.jump_value_error


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


def test_it_wins_among_distractors(peak, final):
    distracted = [task for task in final.tasks if "+" in task]
    assert any(peak[task].verdict == final[task].verdict == "win" for task in distracted)


def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
