"""Each lever's loss and diagnostics, on cases worked by hand."""

import math
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from lever_cases import KEY, by_hand, rollout_of, trained_on, with_params

from levers.behavioural_clustering import BehaviouralClustering
from levers.bisimulation import Bisimulation
from levers.consistency_horizon import ConsistencyHorizon
from levers.entity_entropy import EntityEntropy
from levers.geometric_clustering import GeometricClustering
from levers.jumpy import Jumpy
from levers.value_equivalence import ValueEquivalence
from worldmodels import Config, EntityModel, Model, Own
from worldmodels.entities.config import PROFILES
from worldmodels.model import Spaces
from worldmodels.profiles import DEBUG

EAST, NORTH = [1.0, 0.0], [0.0, 1.0]
NEAR = 1 / (1 + math.exp(-1 / 0.7))  # the code of a prototype at cosine 1, beside one at cosine 0
FAR = 1 - NEAR


def clustered(lever, logits, **more):
    params = {"prototypes": np.eye(2), "logits": np.array(logits), **more}
    return with_params(by_hand(lever), lever, params)


def test_clustering_pays_for_entropy_balance_and_drift():
    # Two states swap places, and each prototype has one of four clusters to itself. Singletons
    # leave H2 = H1 + (share of loops)·log2(1/2), and H1 is 1.
    lever = GeometricClustering(weight=2.0, prototypes=2, clusters=8)
    model = clustered(lever, 50 * np.eye(2, 8))
    loops = (2 * NEAR * FAR + 1e-4) / (1 + 2e-4)
    balance, drift = 2 * (1 / 2 - 2 / 8) ** 2, 2 * (NEAR - FAR) ** 2
    expected = 2 * (0.005 * (1 - loops) + 0.01 * balance + 0.001 * drift)
    assert lever.loss(rollout_of(model, [[EAST, NORTH], [NORTH, EAST]])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("budget", "step", "update", "runs"),
    [
        (1000, 99, 0, False),
        (1000, 100, 8, True),
        (1000, 100, 9, False),
        (5_000_000, 99_999, 0, False),
        (5_000_000, 100_000, 0, True),
    ],
)
def test_clustering_runs_on_every_fourth_update_after_its_warm_up(budget, step, update, runs):
    lever = GeometricClustering(prototypes=2, clusters=8)
    model = replace(clustered(lever, np.eye(2, 8)), budget=budget)
    rollout = rollout_of(model, [[EAST, NORTH], [NORTH, EAST]], step=step, update=update)
    assert (lever.loss(rollout) > 0) == runs


def test_clustering_pulls_on_the_latent_and_not_on_the_next_one():
    lever = GeometricClustering(prototypes=2, clusters=8)
    rollout = rollout_of(clustered(lever, 3 * np.eye(2, 8)), [[[2, 1], [1, 3]], [NORTH, EAST]])
    now, after = jax.grad(lambda it: lever.loss(rollout._replace(latents=it)))(rollout.latents)
    assert np.all(now != 0)
    assert np.all(after == 0)


def test_clusters_are_counted_by_the_states_that_fall_in_them():
    lever = GeometricClustering(prototypes=2, clusters=8)
    model = clustered(lever, 50 * np.eye(2, 8))
    both, one = (trained_on(rollout_of(model, [[EAST, it]] * 2)) for it in (NORTH, EAST))
    assert (lever.clusters_used(both), lever.clusters_used(one)) == (2, 1)
    assert lever.largest_cluster_mass(one) == pytest.approx(NEAR)


def test_reward_is_decoded_on_other_episodes_than_it_was_fitted_on():
    lever = GeometricClustering(prototypes=2, clusters=8)
    model, states = clustered(lever, np.eye(2, 8)), [[EAST, NORTH]] * 2
    seen, new = (rollout_of(model, states, rewards=[it]) for it in ([0.0, 4.0], [1.0, 5.0]))
    assert lever.reward_r2(trained_on(seen, new)) == pytest.approx(1 - 1 / 4, abs=1e-4)


def test_states_that_share_a_prototype_cannot_be_told_apart_by_reward():
    lever = GeometricClustering(prototypes=2, clusters=8)
    states = [[EAST, [2.0, 1.0]]] * 2
    rollout = rollout_of(clustered(lever, np.eye(2, 8)), states, rewards=[[0.0, 4.0]])
    assert lever.reward_r2(trained_on(rollout)) == 0


@pytest.mark.parametrize(("budget", "stored"), [(1_000_000, 4.0), (500_000, 4.0), (10_000, 0.08)])
def test_behavioural_clustering_adds_the_error_of_each_prototypes_reward(budget, stored):
    lever = BehaviouralClustering(weight=0.0, reward_weight=0.5, prototypes=2)
    model = replace(clustered(lever, np.eye(2, 8), rewards=np.array([stored, 0.0])), budget=budget)
    rollout = rollout_of(model, [[EAST, NORTH]] * 2, rewards=[[1.0, 2.0]])
    error = ((4 * NEAR - 1) ** 2 + (4 * FAR - 2) ** 2) / 2
    assert lever.loss(rollout) == pytest.approx(0.5 * error)
    assert lever.reward_error_ratio(trained_on(rollout)) == pytest.approx(error / 0.25)


def test_bisimulation_sets_each_distance_against_reward_and_what_follows():
    keys = jax.random.split(KEY, 16)
    swap = next(it for it in keys if jax.random.permutation(it, 2)[0] == 1)
    lever, states = Bisimulation(weight=0.1), [[[0, 0], [3, -4]], [[0, 0], [6, 8]]]
    rollout = rollout_of(by_hand(), states, rewards=[[1.0, 5.0]], key=swap)
    assert lever.loss(rollout) == pytest.approx(0.1 * (7 - 4 - 0.5 * 10) ** 2)
    gradient = jax.grad(lambda it: lever.loss(rollout._replace(encoded=it)))(rollout.encoded)
    assert np.all(gradient[1] == 0)
    assert lever.latent_variance(trained_on(rollout)) == pytest.approx((1.5**2 + 2**2) / 2)


def test_the_horizon_lever_sets_both_settings_and_measures_its_last_step():
    lever = ConsistencyHorizon()
    assert lever.configure(Config()) == Config(horizon=9, rho=0.9)
    truth = np.array([[[0.0], [4.0]]] * 3)  # a spread of 2
    predicted = truth + np.array([0, 5, 1])[:, None, None]
    rollout = rollout_of(by_hand(), truth, latents=predicted)
    assert lever.last_step_error(trained_on(rollout)) == pytest.approx(1 / 2)


@dataclass(frozen=True)
class Overshoots(Jumpy):
    def init(self, model, key):
        return Own()

    def jump(self, model, latent, actions):
        return latent + 3


def test_value_equivalence_is_the_squared_gap_in_value_where_a_jump_lands():
    lever = ValueEquivalence(weight=0.5)
    states = [[[0, 0], [1, 1]], [[9, 9], [9, 9]], [[1, 1], [2, 5]]]
    rollout = rollout_of(by_hand(Overshoots(k=2), lever), states)
    assert lever.loss(rollout) == pytest.approx(0.5 * ((6 - 2) ** 2 + (8 - 7) ** 2) / 2)
    assert lever.jump_value_error(trained_on(rollout)) == pytest.approx(math.sqrt(17 / (4 + 49)))


def test_value_equivalence_trains_the_jump_and_neither_q_nor_the_policy():
    lever = ValueEquivalence()

    @jax.jit
    def gradients(key):
        model = Model(DEBUG.config, (Jumpy(k=1), lever), Spaces(3, 1)).initialised(key)
        model = model.with_params(
            q=jax.tree.map(lambda it: jnp.sin(it.cumsum(-1) + 1), model.params["q"])
        )

        def loss(params, own):
            moved, states = (
                replace(model, params=params, own=own),
                jax.random.normal(key, (2, 4, 3)),
            )
            return lever.loss(rollout_of(moved, states, latents=moved.encode(states)))

        return jax.grad(loss, argnums=(0, 1))(model.params, model.own)

    agent, own = gradients(KEY)
    parts = agent | {"jump": own["Jumpy"].params["dynamics"]}
    moved = {name for name, it in parts.items() if any(map(np.any, jax.tree.leaves(it)))}
    assert moved == {"encoder", "jump"}


def test_entity_entropy_is_one_bit_for_two_separate_pairs():
    # Four entities of equal degree have H1 = 2, and each pair is half the graph: H2 = 2 − 1.
    lever, config = EntityEntropy(weight=3.0, communities=2), PROFILES["debug"].config
    tokens = np.zeros((7, config.token_size))
    tokens[:2, 0] = tokens[2:4, 1] = 1
    own = {"EntityEntropy": Own(50 * jnp.eye(config.token_size, 2))}
    model = EntityModel(replace(config, reward_weight=0.1), (lever,), Spaces(49, 2), own=own)
    rollout = rollout_of(model, [[tokens.ravel()]] * 2)
    assert lever.loss(rollout) == pytest.approx(3.0 / 20 * 1)
    assert lever.gap_to_the_discrete_formula(trained_on(rollout)) < 1e-6
