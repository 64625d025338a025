"""The original campaign's predictions for the probes, on each class of latent.

A monolithic latent holds its value, and has communities that follow the phase of the motion and
not the task. A transformer's attention has no communities. An entity graph holds its value at
object counts that it never saw, and its value couples the pairs that the task does.
"""

import pytest

from levergate import Study
from worldmodels import OBJECTS, TDMPC2, EntityGraph, FlatControl, TokenTransformer

STEPS = {"laptop": 20_000}  # a gate's budget stops early, and a study wants a trained model

cartpole = Study(agent=TDMPC2(), tasks=["CartpoleSwingup"], seeds=3, steps=STEPS)
reacher = Study(agent=TDMPC2(), tasks=["ReacherEasy"], seeds=3, steps=STEPS)
tokens = Study(agent=TokenTransformer(), tasks=["CartpoleSwingup"], seeds=3, steps=STEPS)
entities = Study(agent=EntityGraph(), tasks=OBJECTS, seeds=3)
flat = Study(agent=FlatControl(), tasks=OBJECTS, seeds=3)


@pytest.mark.experiment(cartpole, reacher, tokens, entities)
def test_the_value_is_decodable(probes):
    assert probes.c1.passed


@pytest.mark.experiment(cartpole, reacher)
def test_the_transition_graph_has_communities(probes):
    assert probes.c2a.passed


@pytest.mark.experiment(cartpole, reacher)
def test_they_follow_the_phase_and_not_the_task(probes):
    assert not probes.c2b.passed
    assert probes.c2b.failure == "motion phase"


@pytest.mark.experiment(tokens)
def test_attention_has_no_communities(probes):
    assert not probes.c2a.passed


@pytest.mark.experiment(entities)
def test_decoding_survives_held_out_counts(probes):
    assert not probes.counts.collapsed


@pytest.mark.experiment(entities)
def test_coupling_finds_the_known_pairs_better_than_similarity(probes):
    assert probes.c2b.alignment > probes.c2b.others["similarity"].alignment


@pytest.mark.experiment(flat)
def test_the_flat_control_collapses_at_held_out_counts(probes):
    assert probes.counts.collapsed
