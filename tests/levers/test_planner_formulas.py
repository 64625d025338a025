"""The levers that plan, on cases worked by hand."""

import math
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import networkx
import numpy as np
import pytest
from lever_cases import KEY, by_hand, rollout_of, trained_on, with_params

from levers._gated_jumps import Gate
from levers._graphs import boundary_scores, modularity
from levers.community_skills import CommunitySkills
from levers.jump_length import JumpLength
from levers.jumpy import Jumpy
from levers.uncertain_horizon import UncertainHorizon
from worldmodels import Own

RANDOM = np.random.default_rng(0)
TRIANGLES = networkx.barbell_graph(3, 0)


@dataclass(frozen=True)
class Strides(Jumpy):
    """Every jump adds 1 to the latent and earns 10, whatever the actions."""

    k: int = 2
    jumps: int = 3

    def init(self, model, key):
        return Own()

    def jump(self, model, latent, actions):
        return latent + 1

    def move(self, model, made, latent, actions):
        return jnp.full(len(latent), 10.0), latent + 1, model.config.discount**self.k


def score(lever, gate, actions):
    model = by_hand(Strides(), lever, size=1).with_state(lever, gate)
    actions = jnp.array(actions, float)[:, None, None]
    return Strides().score(model, partial(lever.move, model), jnp.zeros((1, 1)), actions, KEY)[0]


def test_a_doubted_jump_falls_back_on_the_value_but_the_first_never_does():
    # Two steps disagree with a jump by |their actions' sum − 1|: 9, ln 3 and 0, so c is 1, ¼, ½.
    actions = [5, 5, 1, math.log(3), 1, 0]
    last = (10 + 3 / 4) / 2 + 2 / 2
    middle = (10 + last / 4) / 4 + 1 * 3 / 4
    assert score(UncertainHorizon(), Gate(0.0, 1.0), actions) == pytest.approx(10 + middle / 4)


def test_full_trust_is_exactly_the_jumpy_planner():
    assert score(UncertainHorizon(), Gate(), [5, 5, 1, 7, 1, 0]) == 10 + 10 / 4 + 10 / 16 + 3 / 64


def test_the_control_trusts_every_later_jump_alike():
    last = (10 + 3 / 4) / 2 + 2 / 2
    middle = (10 + last / 4) / 2 + 1 / 2
    flat = score(UncertainHorizon(flatness=1.0), Gate(0.0, 1.0, 0.5), [5, 5, 1, 7, -9, 0])
    assert flat == pytest.approx(10 + middle / 4)


def test_the_gate_sits_at_the_80th_percentile_with_a_quarter_of_the_deviation():
    lever, doubts = UncertainHorizon(), np.arange(11.0)
    actions = np.stack([np.ones(11), doubts])[..., None]
    rollout = rollout_of(by_hand(Strides(), lever, size=1), np.zeros((3, 11, 1)), actions=actions)
    gate = lever.refit(rollout)
    assert (gate.threshold, gate.softness) == pytest.approx((8, 10**0.5 / 4))
    assert gate.mean == pytest.approx(np.mean(1 / (1 + np.exp((doubts - 8) * 4 / 10**0.5))))


def test_a_boundary_score_is_the_share_of_a_nodes_weight_that_leaves_its_community():
    graph = np.pad(networkx.to_numpy_array(TRIANGLES), (0, 1))
    np.testing.assert_allclose(boundary_scores(graph, RANDOM), [0, 0, 1 / 3, 1 / 3, 0, 0, 0])


def test_the_boundary_checks_compare_each_states_nearest_node_with_its_jumps_error():
    lever = JumpLength()
    nodes = jnp.array([[0.0], [10.0], [20.0]]), jnp.array([0.1, 0.9, 0.5])
    model = by_hand(Strides(), lever, size=1).with_state(lever, Gate(own=nodes))
    starts, errors = np.array([1.0, 9.0, 24.0]), np.array([2.0, 6.0, 3.0])
    trained = trained_on(
        rollout_of(model, np.stack([starts, starts, starts + 1 + errors])[..., None])
    )
    assert lever.error_correlation(trained) == pytest.approx(1)
    assert lever.boundary_error_ratio(trained) == pytest.approx(6 / 2)


def test_modularity_is_networkxs():
    labels = np.array([0, 0, 1, 1, 1, 1])
    expected = networkx.community.modularity(TRIANGLES, [{0, 1}, {2, 3, 4, 5}])
    assert modularity(networkx.to_numpy_array(TRIANGLES), labels) == pytest.approx(expected)


def test_a_skill_pays_for_each_distance_and_for_the_direction_in_which_it_ends():
    lever, actions = CommunitySkills(), jnp.array([[[3.0, 0.0]], [[0.0, 4.0]]])
    found = lever.score(by_hand(), jnp.array([0.0, 4.0]), jnp.zeros((1, 2)), actions)
    assert found[0] == pytest.approx(-5 - 0.5 * 3 + 10 * 4 / 5)


@pytest.fixture(scope="module")
def mapped():
    """Six states, each at its own prototype, that trade places in pairs. Value rises with them."""
    lever, states = CommunitySkills(prototypes=6, clusters=2), np.diag(np.arange(1.0, 7.0))
    params = {"prototypes": np.eye(6), "logits": np.zeros((6, 2)), "rewards": np.zeros(6)}
    model = with_params(by_hand(lever, size=6), lever, params)
    rollout = rollout_of(model, [states, states[[1, 0, 3, 2, 5, 4]]])
    return lever, rollout, jax.tree.map(jnp.asarray, lever.refit(rollout))


def test_a_refit_finds_the_planted_communities_with_their_goals_and_values(mapped):
    lever, rollout, atlas = mapped
    first, second, third = atlas.labels[::2]
    assert list(atlas.labels) == [first, first, second, second, third, third]
    np.testing.assert_allclose(atlas.values[atlas.labels[::2]], [1.5, 3.5, 5.5])
    np.testing.assert_allclose(atlas.goals[second], [0, 0, 1.5, 2, 0, 0])
    trained = trained_on(rollout._replace(model=rollout.model.with_state(lever, atlas)))
    assert lever.graph_modularity(trained) == pytest.approx(2 / 3)
    assert lever.community_count(trained) == 3


def test_stability_is_the_share_of_pairs_that_stay_together(mapped):
    lever, rollout, atlas = mapped
    model = rollout.model.with_state(
        lever, atlas._replace(earlier_labels=np.array([0, 0, 1, 1, 1, 1]))
    )
    assert lever.stability(trained_on(rollout._replace(model=model))) == pytest.approx(3 / 7)


def test_the_controller_goes_no_further_than_an_adjacent_community(mapped):
    lever, rollout, atlas = mapped
    first, second, _ = atlas.labels[::2]
    linked = atlas._replace(adjacent=atlas.adjacent.at[first, second].set(True))
    start = rollout.encoded[0, 0]
    chosen = [lever.choose(rollout.model.with_state(lever, it), start) for it in (atlas, linked)]
    assert chosen == [first, second]


@pytest.mark.parametrize(("rest", "threshold"), [([2, 4], 3), ([0, 0], np.inf)])
def test_states_that_tie_with_no_doubt_stay_trusted(rest, threshold):
    lever, actions = UncertainHorizon(), np.stack([np.ones(20), [0] * 18 + rest])[..., None]
    rollout = rollout_of(by_hand(Strides(), lever, size=1), np.zeros((3, 20, 1)), actions=actions)
    gate = lever.refit(rollout)
    assert (gate.threshold, gate.trust(0.0)) == pytest.approx((threshold, 1), abs=1e-4)
