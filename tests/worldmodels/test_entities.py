"""The entity graph, its flat control and the coupling graph."""

from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from levergate import LevergateError, probes
from levergate.arm import PROFILES, Seed, Setting
from levers.jumpy import Jumpy
from worldmodels import (
    EntityGraph,
    FlatControl,
    Lever,
    Own,
    checkpoint,
    loading,
    structural_entropy,
)
from worldmodels.devices import compiled
from worldmodels.entities.coupling import coupling
from worldmodels.model import Spaces
from worldmodels.summary import summarise
from worldmodels.training import train

SETTING = Setting("debug", "PucksEasyHeldOut")
ACTION = np.float32([0.3, -0.8])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    seed = Seed(100, tmp_path_factory.mktemp("run"), keep=True)
    list(EntityGraph().run(SETTING, [seed], lambda share: None))
    return seed.folder


@pytest.fixture(scope="module")
def trainer():
    return EntityGraph().trainer(SETTING)


@pytest.fixture(scope="module")
def state(folder, trainer):
    return checkpoint.load(folder, trainer).state


def pucks_in(observations):
    return np.asarray(observations).reshape(-1, 7, 7)[:, 1:].any(axis=-1).sum(axis=-1)


def _view(model, entities):
    latent = model.encode(entities.ravel())
    each = model.tokens(latent), model.tokens(model.next(latent, ACTION))
    pooled = model.reward_logits(latent, ACTION), model.q_logits(latent, ACTION)
    return jnp.stack(each), model.graph(latent), (*pooled, model.policy(latent)[0])


@pytest.fixture(scope="module")
def view(state):
    return lambda entities: jax.device_get(compiled(_view, 0)(state.learner.model, entities))


@pytest.fixture
def entities():
    rows = np.zeros((7, 7), np.float32)
    rows[:5] = np.c_[np.random.default_rng(0).normal(size=(5, 4)), np.eye(3)[[0, 1, 2, 1, 2]]]
    return rows


def close(first, second):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=2e-5), first, second)


def test_reordering_entities_reorders_their_tokens_and_changes_nothing_else(view, entities):
    order = np.array([6, 3, 0, 5, 1, 4, 2])
    tokens, graph, pooled = view(entities)
    close(view(entities[order]), (tokens[:, order], graph[order][:, order], pooled))
    assert abs(view(entities * [-1, -1, -1, -1, 1, 1, 1])[0] - tokens).max() > 1e-2


def test_padding_changes_nothing_and_has_no_token_or_edge(view, entities):
    tokens, graph, pooled = view(entities)
    close(view(entities[:5]), (tokens[:, :5], graph[:5, :5], pooled))
    assert not tokens[:, 5:].any() and not graph[5:].any()


def test_each_token_is_simnorm_and_the_graph_holds_their_cosines(view, entities):
    tokens, graph, _ = view(entities)
    close(tokens[:, :5].reshape(-1, 8).sum(axis=-1), 1.0)
    close(graph[:5, :5], 1 - cdist(tokens[0, :5], tokens[0, :5], "cosine") - np.eye(5))


def test_a_held_out_task_trains_on_three_and_four_and_scores_five_and_six(trainer, state):
    assert set(pucks_in(state.replay.steps.observation)) == {3, 4}
    played = [trainer.evaluate(state, jax.random.PRNGKey(key)).steps for key in range(8)]
    assert set(pucks_in([it.observation for it in played])) == {5, 6}


def test_a_checkpoint_gives_every_count_and_graphs_among_six_pucks(folder):
    arrays = loading.rollouts(folder)
    assert arrays.latent.shape == (32, 20, 16)
    np.testing.assert_array_equal(arrays.objects, pucks_in(arrays.observation[:, 0]))
    assert set(arrays.objects) == {3, 4}
    for count in (5, 6):
        assert pucks_in(arrays.held_out[count].observation[:, 0]).tolist() == [count] * 32
    assert sorted(map(tuple, arrays.known_pairs)) == [
        (0, 2),
        (0, 4),
        (1, 3),
        (1, 5),
        (2, 4),
        (3, 5),
    ]
    for graph in (arrays.coupling, arrays.untrained_coupling, arrays.similarity):
        assert np.count_nonzero(graph) == 30
        np.testing.assert_allclose(graph, graph.T, rtol=1e-2)
    assert probes.probe(arrays).verdict


def test_coupling_is_found_only_between_the_planted_pairs():
    def planted(s):
        return -jnp.linalg.norm(s[0] - s[1]) - jnp.linalg.norm(s[2] - s[3])

    states = np.random.default_rng(0).normal(size=(50, 4, 3))
    expected = np.zeros((4, 4))
    for i, j in ((0, 1), (2, 3)):
        # The Hessian of a distance d in three dimensions has eigenvalues 1/d, 1/d and 0.
        distances = np.linalg.norm(states[:, i] - states[:, j], axis=-1)
        expected[i, j] = expected[j, i] = np.mean(np.sqrt(2) / distances)
    np.testing.assert_allclose(jax.jit(coupling, static_argnums=0)(planted, states), expected, 1e-4)


@pytest.mark.parametrize("profile", PROFILES)
def test_the_flat_control_has_as_many_parameters_and_the_same_budget(profile):
    def parameters(agent):
        model = agent.kind(agent.profiles[profile].config, (), Spaces(49, 2))
        shapes = jax.eval_shape(model.initialised, jax.random.PRNGKey(0))
        return sum(leaf.size for leaf in shapes.all_parameters())

    assert parameters(FlatControl) == pytest.approx(parameters(EntityGraph), rel=0.005)
    setting = Setting(profile, "Pucks")
    assert FlatControl().budget(setting) == EntityGraph().budget(setting)


@dataclass(frozen=True)
class Grouped(Lever):
    weight: float

    def init(self, model, key):
        return Own(params=jax.random.normal(key, (model.config.token_size, 2)))

    def loss(self, rollout):
        model, latent = rollout.model, rollout.encoded[0]
        groups = jax.nn.softmax(model.tokens(latent) @ model[self].params)
        return self.weight * structural_entropy(model.graph(latent), groups).mean()


def test_a_loss_on_the_graph_is_live_and_at_strength_zero_changes_no_bit(trainer):
    arms = [trainer._replace(levers=it) for it in ((), (Grouped(0.0),), (Grouped(1.0),))]
    plain, zero, live = (summarise(arm, train(arm, seed=100)) for arm in arms)
    assert zero.traces == plain.traces != live.traces
    assert np.isfinite(live.returns).all() and live.inert == {}


@dataclass(frozen=True)
class Uneven(Lever):
    def configure(self, config):
        return replace(config, latent_size=64)


def test_what_cannot_apply_is_refused():
    with pytest.raises(LevergateError, match="needs a list of entities, which CartpoleSwingup"):
        EntityGraph().budget(Setting("debug", "CartpoleSwingup"))
    with pytest.raises(LevergateError, match=r"Uneven\.configure.*must be 7 tokens"):
        EntityGraph(Uneven()).budget(SETTING)
    with pytest.raises(LevergateError, match=r"jumpy\.py:\d+: Jumpy\.init.*parameters to slots"):
        EntityGraph(Jumpy()).trainer(SETTING).start(0)
