"""From rollouts to a verdict, for each latent class."""

import json
from dataclasses import replace

import numpy as np
import pytest
from planted import cliques, entities, linear

import levergate
from benchmarks.calibration import probes as calibration
from benchmarks.calibration.latents import gait, rooms, series
from levergate.errors import LevergateError
from levergate.probes import Rollouts, Thresholds, probe


@pytest.fixture(scope="module")
def clustered():
    return rooms(np.random.default_rng(0))


@pytest.fixture(scope="module")
def result(clustered):
    return levergate.probe(clustered)


def test_clusters_that_set_the_reward_are_redundant(result):
    assert (result.verdict, result.prediction) == ("redundant", "no gain")
    assert result.latent_class == "monolithic"
    assert np.count_nonzero(np.bincount(result.figures["graph"]["communities"]) > 3) >= 8
    assert result.c2a.others["knn"].passed
    assert result.c2b.others["reward"].alignment > 0.9


def test_the_poses_of_a_gait_are_the_wrong_structure():
    found = probe(gait(np.random.default_rng(0)))
    assert (found.verdict, found.c2b.failure) == ("wrong structure", "motion phase")


def test_a_value_that_is_not_decoded_is_headroom_whatever_the_structure(clustered):
    found = probe(replace(clustered, value=clustered.latent[..., 9] * clustered.latent[..., 10]))
    assert found.verdict == "headroom"
    assert found.c2a.passed and found.c2b.passed


@pytest.mark.parametrize("name", calibration.CALIBRATED)
def test_structureless_latents_pass_neither_c2a_nor_c2b(name):
    for found in calibration.results(name, calibration.CALIBRATED[name][0], trials=3):
        assert found.verdict == "no structure"
        assert not found.c2b.passed


def test_controls_and_padding_change_no_figure_that_decides(clustered, result):
    def padded(array):
        return np.concatenate([array, np.full_like(array[:, :7], np.nan)], axis=1)

    found = probe(
        Rollouts(
            *map(padded, (clustered.latent, clustered.value, clustered.reward)),
            discount=0.8,
            length=np.full(32, 125),
            untrained_latent=padded(linear(32, 125).latent),
        )
    )
    assert found.c2a.untrained.passed is found.c2b.untrained.passed is False
    assert replace(found.c1, untrained=None) == result.c1
    assert replace(found.c2a, untrained=None) == result.c2a
    assert replace(found.c2b, untrained=None) == result.c2b


def test_a_probe_repeats_exactly_and_leaves_its_input_and_numpys_state_alone(clustered, result):
    latent, state = clustered.latent.copy(), np.random.get_state()[1].copy()
    assert probe(clustered).to_json() == result.to_json()
    assert (clustered.latent == latent).all()
    assert (np.random.get_state()[1] == state).all()


def test_the_json_is_strict_and_small(result):
    assert len(json.dumps(result.to_json(), allow_nan=False)) < 15_000
    plain = result.to_json(figures=False)
    assert len(json.dumps(plain)) < 4_000
    assert {"r2", "passed"} <= plain["c1"].keys()
    assert {"gap", "margin", "passed"} <= plain["c2a"].keys()
    assert {"alignment", "passed"} <= plain["c2b"].keys()


def test_episodes_that_share_no_states_are_inconclusive():
    rng = np.random.default_rng(0)
    latent = series(rng, 0.5, (16, 100, 4)) + 100 * rng.standard_normal((16, 1, 4))
    found = probe(Rollouts(latent, latent[..., 0], latent[..., 1]))
    assert found.verdict == "inconclusive"
    assert "disconnected" in found.reason


def test_one_wild_state_does_not_hide_the_structure(clustered):
    latent = clustered.latent.copy()
    latent[3, 5] = 1e30
    found = probe(replace(clustered, latent=latent))
    assert found.verdict == "inconclusive"
    assert found.c2a.passed


def test_tokens_that_attend_at_random_have_no_structure():
    attention = np.random.default_rng(0).dirichlet(np.ones(32), (2, 4, 8, 32))
    found = probe(replace(linear(), attention=attention))
    assert (found.latent_class, found.verdict) == ("token", "no structure")


def test_structured_attention_is_inconclusive_since_c2b_does_not_apply():
    blocks = np.tril(cliques(4, 8) + 0.01)
    found = probe(replace(linear(), attention=[blocks], untrained_attention=np.ones((32, 32))))
    assert (found.c2a.passed, found.c2a.untrained.passed) == (True, False)
    assert found.verdict == "inconclusive"
    assert "no gain" in found.reason


def test_a_dip_below_the_threshold_at_new_counts_is_no_collapse():
    found = probe(entities())
    assert (found.latent_class, found.verdict) == ("entity", "redundant")
    counts = found.counts
    assert counts.objects == counts.flat.objects == (3, 4)
    assert [each.frozen.value.r2 for each in counts.held_out] == pytest.approx(
        [0.92, 0.94], abs=0.01
    )
    assert counts.drop == pytest.approx(0.04, abs=0.01)
    assert (counts.collapsed, counts.flat.collapsed) == (False, True)
    assert counts.flat.refitted_drop == pytest.approx(0.66, abs=0.04)
    assert not found.c2b.untrained.passed
    assert not found.c2b.others["similarity"].passed


def test_a_code_that_changes_with_the_count_collapses_frozen_but_not_refitted():
    trained, other = linear(), linear(seed=1)
    counts = probe(replace(trained, coupling=cliques(2, 3), held_out={5: other})).counts
    assert counts.collapsed
    assert counts.refitted_drop == pytest.approx(0, abs=1e-6)


def test_couplings_between_the_wrong_pairs_are_the_wrong_structure():
    found = probe(replace(entities(), known_pairs=[(0, 3), (1, 4), (2, 5)]))
    assert found.verdict == "wrong structure"


def test_thresholds_move_the_verdict_and_must_make_sense():
    assert probe(entities(), Thresholds(r2=0.99)).verdict == "headroom"
    with pytest.raises(LevergateError, match=r"Thresholds\.r2 is 95"):
        Thresholds(r2=95)
