"""Entities that fall into a few communities carry over to counts that training never saw.

It trains on three and four pucks, and is scored on five and six.
"""

import pytest

from gates.suites import LOOKS
from levergate import Experiment, falsifies_the_criterion
from levers.entity_entropy import EntityEntropy
from worldmodels import MORE_OBJECTS, EntityGraph

experiment = Experiment(
    baseline=EntityGraph(),
    candidate=EntityGraph(EntityEntropy()),
    tasks=MORE_OBJECTS,
    seeds=LOOKS,
    baseline_pilots=3,
    abstraction=True,
)


@pytest.mark.mechanism
def test_the_loss_is_the_discrete_formula_on_hard_partitions(pilot):
    assert pilot.candidate.gap_to_the_discrete_formula < 1e-4


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
