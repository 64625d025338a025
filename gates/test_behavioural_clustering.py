"""Clusters that share a reward, and not only a neighbourhood, abstract what control needs."""

import pytest

from gates.suites import DENSE_AND_PICK, LOOKS
from levergate import Experiment, Reference, falsifies_the_criterion
from levers.behavioural_clustering import BehaviouralClustering
from levers.bisimulation import Bisimulation
from levers.geometric_clustering import GeometricClustering
from worldmodels import TDMPC2

GEOMETRIC = TDMPC2(GeometricClustering())


def against(baseline, **options):
    return Experiment(
        baseline=baseline,
        candidate=TDMPC2(BehaviouralClustering()),
        tasks=DENSE_AND_PICK,
        seeds=LOOKS,
        references={"geometric": Reference(GEOMETRIC)},
        **options,
    )


experiment = against(TDMPC2(), baseline_pilots=5, abstraction=True)
against_geometric = against(GEOMETRIC, baseline_pilots=3)
against_bisimulation = against(TDMPC2(Bisimulation()), baseline_pilots=3)


@pytest.mark.mechanism
def test_the_clusters_neither_collapse_nor_crowd(pilot):
    assert pilot.candidate.clusters_used >= 3
    assert pilot.candidate.largest_cluster_mass <= 0.5


@pytest.mark.mechanism
def test_its_codes_give_the_reward_better_than_geometric_ones(pilot):
    assert pilot.candidate.reward_r2 >= pilot.geometric.reward_r2 + 0.1


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


@pytest.mark.experiment(experiment)
def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
