"""Rollouts whose right verdict is known from how they are made."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag
from scipy.signal import lfilter

from levergate.probes import Rollouts


def series(rng, correlation, shape):
    """[episode, step, ...]: white noise at 0, a random walk at 1, and stationary between."""
    shocks = rng.standard_normal(shape)
    if correlation < 1:
        shocks[:, 1:] *= np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks, axis=1)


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


def rooms(seed=0, episodes=32, steps=125):
    """The latent lingers in one of eight clusters, and the cluster sets the reward."""
    rng = np.random.default_rng(seed)
    visit = np.cumsum(rng.random((episodes, steps)) < 0.03, axis=1)
    room = np.take_along_axis(rng.integers(8, size=(episodes, steps + 1)), visit, axis=1)
    latent = 3 * np.eye(16)[room] + 0.3 * rng.standard_normal((episodes, steps, 16))
    return Rollouts(latent, latent[..., :8] @ np.arange(8), room / 8, discount=0.8)


def gait(seed=0, episodes=32, steps=125):
    """The latent steps through eight poses in turn, and the reward has nothing to do with them."""
    rng = np.random.default_rng(seed)
    turns = np.arange(steps) / 160 + rng.random((episodes, 1))
    latent = 3 * np.eye(16)[(8 * turns).astype(int) % 8]
    latent += 0.3 * rng.standard_normal(latent.shape)
    joints = np.stack([np.cos(2 * np.pi * turns), 40 * np.sin(2 * np.pi * turns)], axis=-1)
    reward = series(rng, 0.5, (episodes, steps))
    return Rollouts(latent, latent[..., 0], reward, discount=0.8, joint_state=joints)


def cliques(count, size):
    return block_diag(*[1 - np.eye(size)] * count)


def with_attention(rollouts):
    """For tests of C1 alone: a tiny attention graph spares them the transition graph's nulls."""
    return replace(rollouts, attention=np.ones((1, 2, 2)))


def entities(seed=0, explained=(0.96, 0.92, 0.94), flat=(0.96, 0.4, 0.3)):
    """Two triangles of coupled entities, and R² as given in training and at 5 and 6 objects."""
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
        coupling=cliques(2, 3) + 0.05 * rng.random((6, 6)),
        untrained_coupling=rng.random((6, 6)),
        similarity=rng.uniform(-1, 1, (6, 6)),
        untrained_similarity=rng.uniform(-1, 1, (6, 6)),
        known_pairs=cliques(2, 3) > 0,
    )
