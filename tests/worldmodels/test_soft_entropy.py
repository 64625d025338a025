"""The differentiable structural entropy, against the discrete one and hand-worked values."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from clock import clock_trainer
from scipy.linalg import block_diag

from levergate import probes
from worldmodels import Lever, Own, structural_entropy
from worldmodels.summary import summarise
from worldmodels.training import train

entropy = jax.jit(structural_entropy)


def cliques(count, size):
    return block_diag(*[1 - np.eye(size)] * count)


def two_triangles():
    graph = cliques(2, 3)
    graph[2, 3] = graph[3, 2] = 1
    return graph


@pytest.mark.parametrize(
    ("graph", "labels", "bits"),
    [
        (cliques(4, 8), np.arange(32) // 8, 3.0),
        (cliques(4, 8), np.zeros(32, int), 5.0),
        (cliques(4, 8), np.arange(32), 5.0),
        (cliques(1, 32), np.arange(32) // 16, 5 * (1 - 0.096774)),
        (two_triangles(), np.arange(6) // 3, 1.6995),
        (two_triangles(), np.zeros(6, int), 2.5567),
    ],
)
def test_hard_partitions_give_the_hand_worked_values(graph, labels, bits):
    assert entropy(graph, np.eye(32)[labels]) == pytest.approx(bits, abs=1e-4)


def test_a_batch_of_weighted_graphs_equals_the_discrete_formula():
    random = np.random.default_rng(0)
    upper = np.triu(random.exponential(size=(20, 40, 40)) * (random.random((20, 40, 40)) < 0.05), 1)
    graphs, labels = upper + upper.swapaxes(1, 2), random.integers(7, size=(20, 40))
    discrete = [probes.structural_entropy(*each) for each in zip(graphs, labels, strict=True)]
    np.testing.assert_allclose(entropy(graphs, np.eye(9)[labels]), discrete, atol=1e-4)


@pytest.mark.parametrize("scale", [0.0, 1e-30, 1.0])
def test_gradients_are_finite_with_empty_communities_isolated_nodes_or_no_edges(scale):
    graph = scale * block_diag(two_triangles(), [[0.0]])
    gradients = jax.grad(entropy, (0, 1))(graph, np.eye(5)[[0, 0, 0, 1, 1, 1, 2]])
    assert all(np.isfinite(each).all() for each in gradients)


def test_descent_from_random_logits_finds_the_planted_communities():
    slope = jax.jit(jax.grad(lambda logits: entropy(two_triangles(), jax.nn.softmax(logits))))
    logits = np.random.default_rng(0).normal(0, 0.5, (6, 2))
    for _ in range(300):
        logits = logits - 20 * np.asarray(slope(logits))
    assert list(logits.argmax(axis=1)) in ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0])


@dataclass(frozen=True)
class Clustered(Lever):
    def init(self, model, key):
        return Own(params=0.5 * jax.random.normal(key, (model.config.latent_size, 3)))

    def loss(self, rollout):
        moves = jnp.einsum("tbi,tbj->ij", rollout.latents[:-1], rollout.latents[1:])
        return structural_entropy(moves + moves.T, jax.nn.softmax(rollout.model[self].params))


def test_its_gradient_reaches_the_world_model():
    trainer = clock_trainer(Clustered())
    run = summarise(trainer, train(trainer, seed=100))
    assert run.inert == {}
    assert run.diagnostics["lever_gradient_norm"] > 1e-4
