"""C2b on planted communities, and on planted couplings."""

from dataclasses import replace

import numpy as np
import pytest
from planted import cliques, linear

from benchmarks.calibration.latents import series
from levergate.probes import Rollouts, Thresholds, probe
from levergate.probes.alignment import alignment
from levergate.probes.episodes import checked_episodes
from levergate.probes.recovery import recovery
from levergate.probes.returns import at_every_state

SHAPE = (12, 400)


def aligned(target, labels, **fields):
    episodes = checked_episodes(Rollouts(linear(*target.shape, 2).latent, target, target, **fields))
    partitions = labels[episodes.episode, episodes.step][None]
    rng = np.random.default_rng(0)
    return alignment("y", at_every_state(episodes.value), partitions, episodes, Thresholds(), rng)


def quartiles(values):
    return np.digitize(values, np.quantile(values, [0.25, 0.5, 0.75]))


def cycle(rng):
    turns = np.arange(SHAPE[1]) / 37.3 + rng.random((SHAPE[0], 1))
    return turns % 1, np.stack([np.cos(2 * np.pi * turns), 30 * np.sin(2 * np.pi * turns)], -1)


def recovered(graph, known):
    return recovery("coupling", graph, known > 0, Thresholds(), np.random.default_rng(0))


def test_quartiles_of_a_slow_target_align_with_it():
    slow = series(np.random.default_rng(0), 0.98, SHAPE)
    result = aligned(slow, quartiles(slow))
    assert result.alignment == pytest.approx(0.8, abs=0.05)
    assert (result.passed, result.p) == (True, 1 / 200)
    assert result.phase_share < 0.05


def test_episodes_of_different_lengths_still_have_a_null():
    slow = series(np.random.default_rng(0), 0.98, SHAPE)
    result = aligned(slow, quartiles(slow), length=[3, *range(290, 400, 10)])
    assert result.null_alignment < 0.1
    assert result.passed


def test_lengths_too_far_apart_to_exchange_are_undecided():
    slow = series(np.random.default_rng(0), 0.98, SHAPE)
    result = aligned(slow, quartiles(slow), length=[400, 150, 70, 30, 14, 6, *[2] * 6])
    assert result.passed is None


@pytest.mark.parametrize("with_joints", [True, False])
def test_arcs_of_phase_are_called_motion_phase(with_joints):
    rng = np.random.default_rng(0)
    turns, joints = cycle(rng)
    arcs = (4 * (turns if with_joints else np.tile(turns[0], (12, 1)))).astype(int)
    result = aligned(series(rng, 0.98, SHAPE), arcs, joint_state=joints if with_joints else None)
    assert result.alignment == pytest.approx(0, abs=0.01)
    assert (result.passed, result.failure) == (False, "motion phase")


def test_many_small_communities_are_not_mistaken_for_phase():
    rng = np.random.default_rng(0)
    result = aligned(series(rng, 0.9, SHAPE), rng.integers(128, size=SHAPE))
    assert (result.passed, result.failure) == (False, "unrelated")


def test_a_target_that_phase_explains_is_undecided():
    turns, joints = cycle(np.random.default_rng(0))
    by_angle = aligned(np.sin(4 * np.pi * turns), (64 * turns).astype(int), joint_state=joints)
    by_step = aligned(np.tile(turns[0], (12, 1)), quartiles(turns))
    assert by_angle.passed is by_step.passed is None
    assert by_angle.phase_share == by_step.phase_share == 1


def test_communities_that_are_episodes_cannot_beat_the_null():
    episode = np.tile(np.arange(12)[:, None], SHAPE[1])
    assert aligned(episode.astype(float), episode).passed is None


def test_unrelated_random_walks_seldom_align():
    walks = [series(np.random.default_rng(seed), 1, (12, 100, 2)) for seed in range(100)]
    found = [aligned(each[..., 0], quartiles(each[..., 1])) for each in walks]
    assert sum(each.passed is True for each in found) <= 5


def distance_coupling(states, pairs):
    """E‖d²f/ds_i ds_j‖ for f = -Σ‖s_i - s_j‖, whose block is (I - uuᵀ)/distance."""
    coupling = np.zeros((states.shape[1],) * 2)
    for i, j in pairs:
        offset = states[:, i] - states[:, j]
        distance = np.linalg.norm(offset, axis=1)[:, None, None]
        blocks = (np.eye(2) - offset[:, :, None] * offset[:, None] / distance**2) / distance
        coupling[i, j] = coupling[j, i] = np.linalg.norm(blocks, axis=(1, 2)).mean()
        coupling[i, i] = coupling[j, j] = coupling[i, j]
    return coupling


@pytest.mark.parametrize(
    ("pairs", "p", "verdict"),
    [([(0, 1), (2, 3)], 1 / 15, "inconclusive"), ([(0, 1), (2, 3), (4, 5)], 1 / 455, "redundant")],
)
def test_perfect_recovery_passes_at_six_objects_and_cannot_at_four(pairs, p, verdict):
    states = np.random.default_rng(0).standard_normal((512, 2 * len(pairs), 2))
    result = probe(replace(linear(), coupling=distance_coupling(states, pairs), known_pairs=pairs))
    drawn = result.figures["graph"]
    assert sorted(zip(drawn["first"], drawn["second"], strict=True)) == pairs
    assert result.c2b.alignment == 1
    assert result.c2b.p == pytest.approx(p)
    assert result.c2b.passed is (True if verdict == "redundant" else None)
    assert result.verdict == verdict


def test_average_precision_by_hand():
    graph, known = np.zeros((4, 4)), np.zeros((4, 4))
    graph[np.triu_indices(4, 1)] = [6, 5, 4, 3, 2, 1]
    known[np.triu_indices(4, 1)] = [1, 0, 1, 0, 0, 1]
    assert recovered(graph, known).alignment == pytest.approx((1 + 2 / 3 + 3 / 6) / 3)


def test_tied_weights_recover_nothing_whatever_their_order():
    result = recovered(cliques(1, 8), np.pad(cliques(1, 4), (0, 4)))
    assert result.alignment == pytest.approx(6 / 28)
    assert (result.passed, result.p) == (False, 1)


def test_two_roles_cannot_show_alignment_since_one_ranking_in_three_is_perfect():
    colours = np.arange(6) % 2
    known = colours[:, None] == colours
    found = probe(replace(linear(), coupling=known + 0.1, known_pairs=known)).c2b
    assert (found.alignment, found.passed) == (1, None)
    assert "tells the roles apart would do as well with p = 0.33" in found.reason
