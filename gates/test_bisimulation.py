"""A latent in which distance is behavioural difference discards what control does not need."""

import pytest

from gates.suites import LOOKS
from levergate import Experiment, falsifies_the_criterion
from levers.bisimulation import Bisimulation
from worldmodels import DENSE, TDMPC2

experiment = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(Bisimulation()),
    tasks=DENSE,
    seeds=LOOKS,
    baseline_pilots=5,
    abstraction=True,
)


@pytest.mark.mechanism
def test_distance_follows_the_target(pilot):
    assert pilot.candidate.distance_correlation > 0.3


@pytest.mark.mechanism
def test_the_latent_does_not_collapse(pilot):
    assert pilot.candidate.latent_variance > 0.1 * pilot.baseline.latent_variance


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
