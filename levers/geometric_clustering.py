"""Structural-entropy clustering of latent prototypes.

With c = softmax(cos(z, p)/0.7) over the prototypes p, c' likewise from the detached next latent,
S the prototypes' soft clusters, P = Σ c·c'ᵀ + 1e-4 with rows normalised, and A = (P + Pᵀ)/2,

    L = weight·(0.005·H2(A, S) + 0.01·balance + 0.001·mean‖cS − sg(c'S)‖²)

Balance is Σ max(0, mass − 2/K)² over the K clusters, plus the same over the prototypes. The loss
runs on every fourth update from a tenth of the budget. Its gradient reaches the world model
through z.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from levers._measures import cosine
from levers._scale import TO_OFFICIAL, period
from worldmodels import Lever, Model, Own, Rollout, Trained, diagnostic, structural_entropy

_TEMPERATURE = 0.7
_USED = 0.01  # the least share of states in a cluster that counts as used


@dataclass(frozen=True)
class GeometricClustering(Lever):
    """A latent whose transitions fall into a few communities is easier to plan in."""

    weight: float = 1e5 * TO_OFFICIAL  # soft codes hardly differ, so the gradient is tiny
    prototypes: int = 32
    clusters: int = 8

    def init(self, model: Model, key: jax.Array) -> Own:
        first, second = jax.random.split(key)
        shapes = (self.prototypes, model.config.latent_size), (self.prototypes, self.clusters)
        prototypes, logits = map(jax.random.normal, (first, second), shapes)
        return Own(params={"prototypes": 0.5 * prototypes, "logits": 0.5 * logits})

    def codes(self, model: Model, latent: jax.Array) -> jax.Array:
        """c, [..., prototype]"""
        return jax.nn.softmax(cosine(latent, model[self].params["prototypes"]) / _TEMPERATURE)

    def nearest(self, model: Model, latent: jax.Array) -> jax.Array:
        return self.codes(model, latent).argmax(axis=-1)

    def assignments(self, model: Model) -> jax.Array:
        """S, [prototype, cluster]"""
        return jax.nn.softmax(model[self].params["logits"])

    def moves(self, rollout: Rollout) -> tuple[jax.Array, jax.Array]:
        """c and c', [transition, prototype]"""
        latents = rollout.latents[:-1], jax.lax.stop_gradient(rollout.latents[1:])
        now, after = (self.codes(rollout.model, it).reshape(-1, self.prototypes) for it in latents)
        return now, after

    def graph(self, now: jax.Array, after: jax.Array) -> jax.Array:
        """A"""
        counts = now.T @ after + 1e-4
        chances = counts / counts.sum(axis=1, keepdims=True)
        return (chances + chances.T) / 2

    def objective(self, rollout: Rollout) -> jax.Array:
        (now, after), clusters = self.moves(rollout), self.assignments(rollout.model)
        entropy = structural_entropy(self.graph(now, after), clusters)
        balance = _excess(now.mean(axis=0)) + _excess(now.mean(axis=0) @ clusters)
        drift = jnp.sum((now @ clusters - jax.lax.stop_gradient(after @ clusters)) ** 2, axis=-1)
        return self.weight * (0.005 * entropy + 0.01 * balance + 0.001 * drift.mean())

    def loss(self, rollout: Rollout) -> jax.Array:
        is_warm = rollout.step >= period(100_000, rollout.model.budget)
        return jnp.where(is_warm & (rollout.update % 4 == 0), self.objective(rollout), 0.0)

    @diagnostic
    def clusters_used(self, trained: Trained) -> int:
        """A state counts for the likeliest cluster of its nearest prototype."""
        nearest = self.nearest(trained.model, trained.replay.encoded[0])
        clusters = self.assignments(trained.model).argmax(axis=-1)[nearest]
        return int(np.sum(np.bincount(clusters) >= _USED * len(clusters)))

    @diagnostic
    def largest_cluster_mass(self, trained: Trained) -> jax.Array:
        codes = self.codes(trained.model, trained.replay.encoded[0])
        return jnp.max(codes.mean(axis=0) @ self.assignments(trained.model))

    @diagnostic
    def reward_r2(self, trained: Trained) -> float:
        """Of the nearest prototype's mean reward on replay, scored on held-out episodes.

        A fit from the soft codes would recover a small latent whole, whatever the prototypes. It is
        never below 0, since a task whose reward hardly varies would swamp the others.
        """
        (seen, paid), (new, owed) = (
            (np.array(self.nearest(trained.model, it.encoded[0])), np.array(it.rewards[0]))
            for it in (trained.replay, trained.held_out)
        )
        means = [
            paid[seen == it].mean() if it in seen else paid.mean() for it in range(self.prototypes)
        ]
        error = np.mean((np.array(means)[new] - owed) ** 2)
        return float(1 - error / owed.var()) if error < owed.var() else 0.0


def _excess(masses: jax.Array) -> jax.Array:
    return jnp.sum(jax.nn.relu(masses - 2 / len(masses)) ** 2)
