"""Each exploration bonus, on cases worked by hand."""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from lever_cases import KEY, by_hand, rollout_of, trained_on

from levers.laplacian import Laplacian
from levers.latent_si2e import LatentSI2E
from levers.vcse import VCSE
from worldmodels import Transition


@dataclass(frozen=True)
class Unembedded(Laplacian):
    outputs: int = 2

    def eigenfunctions(self, model, observation):
        return observation


def test_the_laplacian_loss_asks_for_slow_and_orthonormal_eigenfunctions():
    rollout = rollout_of(by_hand(), [[[2, 0], [0, 0]], [[2, 1], [3, 0]]])
    # E[φφᵀ] − I is diag(1, −1), of four entries.
    assert Unembedded().loss(rollout) == pytest.approx((1 + 9) / 2 + 2 / 4)


def test_the_laplacian_novelty_is_the_city_block_length_of_the_move():
    move = Transition(None, jnp.array([1.0, 1.0]), None, 0.0, jnp.array([4.0, -3.0]), 0, 1, KEY)
    assert Unembedded().novelty(move, move.next_observation) == 7


def test_one_constant_eigenfunction_is_allowed():
    states = [[[5, 1, 0], [5, -1, 0], [5, 0, 3], [5, 0, -3]]] * 2
    least = Unembedded(outputs=3).least_eigenvalue(trained_on(rollout_of(by_hand(), states)))
    assert least == pytest.approx(2 / 3)


@jax.jit
def observe(lever, model, observation):
    return lever.observe(Transition(model, None, None, 0.0, observation, 0, 1, KEY))


def after(lever, model, observations):
    for observation in observations:
        model = model.with_state(lever, observe(lever, model, jnp.array(observation, float)))
    return model


def test_vcse_is_the_log_distance_to_a_neighbour_among_the_latest_states():
    lever = VCSE(neighbour=3, memory=8, projected=4)
    seen = np.random.default_rng(0).normal(size=(20, 2))
    model = after(lever, by_hand(lever), seen)
    features = np.c_[np.tanh(seen @ model[lever].state.own["projection"]), seen.sum(axis=1)]
    x = features / features.std(axis=0) * [1, 1, 1, 1, 0.5]
    distances = np.sort(np.linalg.norm(x[-9:-1] - x[-1], axis=1))
    assert model[lever].state.latest == pytest.approx(math.log(distances[2]), abs=1e-4)


def test_a_state_that_repeats_exactly_has_a_finite_novelty():
    lever = VCSE(neighbour=3, memory=8, projected=4)
    assert np.isfinite(after(lever, by_hand(lever), [[1, 2]] * 5)[lever].state.latest)


def test_si2e_subtracts_the_same_quantity_among_the_centroids():
    # The latent is the observation and so is V, so x moves by √1.25 for each deviation.
    lever, seen = LatentSI2E(neighbour=1, memory=8, centroids=3), [0.0, 10.0, 30.0]
    model = after(lever, by_hand(lever, size=1), np.array(seen)[:, None])
    assert model[lever].state.latest == pytest.approx(math.log(20 * 1.25**0.5 / np.std(seen)))

    model = model.with_state(lever, lever.refit(rollout_of(model, [[[0]], [[0]]])))
    assert sorted(model[lever].state.own["centroids"][:, 0]) == seen
    rollout = rollout_of(model, [[[0]], [[0]]])
    deviation = lever.centroid_term_deviation(trained_on(rollout))
    assert deviation == pytest.approx(np.log([10, 10, 20]).std(), rel=1e-4)
    # 26 is 4 from its neighbour, and its centroid 20 from the next.
    assert after(lever, model, [[26]])[lever].state.latest == pytest.approx(math.log(4 / 20))


@pytest.mark.parametrize(("budget", "period"), [(1_000_000, 2000), (10_000, 1000)])
def test_centroids_are_refitted_every_2000_steps_or_tenth_of_the_budget(budget, period):
    assert LatentSI2E().refit_every(budget) == period
