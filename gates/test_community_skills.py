"""Communities make good subgoals, so steering between them reaches a sparse reward."""

import pytest

from gates.suites import LOOKS
from levergate import Experiment, falsifies_the_criterion
from levers.community_skills import CommunitySkills
from worldmodels import TDMPC2

experiment = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(CommunitySkills()),
    tasks=["CartpoleSwingupSparse"],
    seeds=LOOKS,
    pilots=3,
    baseline_pilots=5,
    margin=0.0,
    abstraction=True,
)


@pytest.mark.mechanism
def test_the_prototypes_form_stable_communities(pilot):
    assert pilot.candidate.graph_modularity > 0.3
    assert 3 <= pilot.candidate.community_count <= 8
    assert pilot.candidate.stability > 0.5


@pytest.mark.mechanism
def test_skills_reach_three_communities_better_than_chance(pilot):
    assert pilot.candidate.communities_reached >= 3


def test_peak(peak):
    assert peak.wins(by=0.0)


def test_final(final):
    assert final.wins(by=0.0)


def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
