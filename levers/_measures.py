"""Small computations on arrays that several levers share."""

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from worldmodels import Rollout


def spearman(first: ArrayLike, second: ArrayLike) -> float:
    """0 where either is constant, since that ranks nothing."""
    from scipy.stats import spearmanr  # slow to import

    constant = np.ptp(first) == 0 or np.ptp(second) == 0
    return 0.0 if constant else float(spearmanr(np.ravel(first), np.ravel(second)).statistic)


def relative_errors(rollout: Rollout) -> jax.Array:
    """[horizon]: the dynamics' RMS error after each action, over the latents' RMS spread.

    Without the spread, a latent that collapsed would seem easy to predict.
    """
    encoded, predicted = rollout.encoded[1:], rollout.latents[1:]
    squared = jnp.mean((predicted - encoded) ** 2, axis=(1, 2))
    return jnp.sqrt(squared / encoded.var(axis=1).mean(axis=-1))


def cosine(first: jax.Array, second: jax.Array) -> jax.Array:
    """[..., row]: between each of `first` [..., size] and each row of `second`."""
    first, second = (it / jnp.linalg.norm(it, axis=-1, keepdims=True) for it in (first, second))
    return first @ second.T


def generator(key: jax.Array) -> np.random.Generator:
    """For a refit that draws with NumPy."""
    return np.random.default_rng(np.asarray(jax.random.key_data(key)))
