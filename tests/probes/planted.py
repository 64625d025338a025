"""Rollouts whose right verdict is known from how they are made."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from levergate.probes import Rollouts


def linear(episodes=32, steps=40, dimensions=16, seed=0):
    rng = np.random.default_rng(seed)
    latent = rng.standard_normal((episodes, steps, dimensions))
    weights = rng.standard_normal(dimensions)
    weights /= np.linalg.norm(weights)
    return Rollouts(
        latent,
        latent @ weights,
        rng.standard_normal((episodes, steps)),
        value_gradient=np.broadcast_to(weights, latent.shape),
    )


def cliques(count, size):
    return block_diag(*[1 - np.eye(size)] * count)


def with_attention(rollouts):
    """For tests of C1 alone: a tiny attention graph spares them the transition graph's nulls."""
    return replace(rollouts, attention=np.ones((1, 2, 2)))


def entities(seed=1, explained=(0.96, 0.92, 0.94), flat=(0.96, 0.4, 0.3)):
    """Three pairs of coupled entities, and R² as given in training and at 5 and 6 objects."""
    rng = np.random.default_rng(seed)

    def at(r2):
        latent = rng.standard_normal((32, 100, 4))
        value = r2**0.5 * latent[..., 0] + (1 - r2) ** 0.5 * rng.standard_normal((32, 100))
        return Rollouts(latent, value, latent[..., 0])

    def model(trained, five, six):
        return replace(at(trained), held_out={5: at(five), 6: at(six)})

    return replace(
        model(*explained),
        flat=model(*flat),
        objects=[3, 4] * 16,
        coupling=cliques(3, 2) + 0.05 * rng.random((6, 6)),
        untrained_coupling=rng.random((6, 6)),
        similarity=rng.uniform(-1, 1, (6, 6)),
        untrained_similarity=rng.uniform(-1, 1, (6, 6)),
        known_pairs=cliques(3, 2) > 0,
    )
