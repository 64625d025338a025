"""Rollouts whose right verdict is known from how they are made."""

import numpy as np
from scipy.signal import lfilter

from levergate.probes import Rollouts
from levergate.stats.arrays import Floats

SHAPE = (32, 125)
STRUCTURELESS = {"white noise": 0.0, "autoregressive": 0.95, "random walk": 1.0}


def series(rng: np.random.Generator, correlation: float, shape: tuple[int, ...]) -> Floats:
    """[episode, step, ...]: white noise at 0, a random walk at 1, and stationary between."""
    shocks = rng.standard_normal(shape)
    if correlation < 1:
        shocks[:, 1:] *= np.sqrt(1 - correlation**2)
    return np.asarray(lfilter([1], [1, -correlation], shocks, axis=1))


def structureless(rng: np.random.Generator, correlation: float, dimensions: int = 16) -> Rollouts:
    """The reward is another series of the same kind, and the value is partly unrelated too."""
    drawn = series(rng, correlation, (*SHAPE, dimensions + 2))
    return Rollouts(drawn[..., 2:], drawn[..., 2] + 0.1 * drawn[..., 0], drawn[..., 1])


def rooms(rng: np.random.Generator, count: int = 8) -> Rollouts:
    """The latent lingers in one of `count` clusters, and the cluster sets the reward."""
    visit = np.cumsum(rng.random(SHAPE) < 0.03, axis=1)
    room = np.take_along_axis(rng.integers(count, size=SHAPE), visit, axis=1)
    latent = _clustered(rng, room)
    value = latent[..., :count] @ np.arange(count) + 0.2 * series(rng, 0.9, SHAPE)
    return Rollouts(latent, value, room / count, discount=0.8)


def gait(rng: np.random.Generator) -> Rollouts:
    """The latent steps through eight poses in turn, and the reward has nothing to do with them."""
    turns = np.arange(SHAPE[1]) / 160 + rng.random((SHAPE[0], 1))
    latent = _clustered(rng, (8 * turns).astype(int) % 8)
    joints = np.stack([np.cos(2 * np.pi * turns), 40 * np.sin(2 * np.pi * turns)], axis=-1)
    value = latent[..., 0] + 0.1 * series(rng, 0.9, SHAPE)
    return Rollouts(latent, value, series(rng, 0.9, SHAPE), discount=0.8, joint_state=joints)


def _clustered(rng: np.random.Generator, cluster: np.ndarray) -> Floats:
    return 3 * np.eye(16)[cluster] + 0.3 * rng.standard_normal((*SHAPE, 16))
