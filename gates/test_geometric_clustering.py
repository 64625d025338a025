"""A latent whose transitions fall into a few communities is easier to plan in."""

import pytest

from gates.suites import DENSE_AND_PICK, LOOKS
from levergate import Experiment, falsifies_the_criterion
from levers.geometric_clustering import GeometricClustering
from worldmodels import TDMPC2

experiment = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(GeometricClustering()),
    tasks=DENSE_AND_PICK,
    seeds=LOOKS,
    baseline_pilots=5,
    abstraction=True,
)


@pytest.mark.mechanism
def test_the_clusters_neither_collapse_nor_crowd(pilot):
    assert pilot.candidate.clusters_used >= 3
    assert pilot.candidate.largest_cluster_mass <= 0.5


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
