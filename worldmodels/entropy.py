"""Structural entropy (Li and Pan 2016) of a soft partition, as a loss for levers.

With degrees d, their total W, vol_c = Σ_i S_ic·d_i and cut_c = vol_c − (SᵀAS)_cc,

    H1 = −Σ_i (d_i/W)·log2(d_i/W)        H2 = H1 + Σ_c ((vol_c − cut_c)/W)·log2(vol_c/W)
"""

import jax.numpy as jnp
from jax import Array

_EMPTY = 1e-12  # a smaller weight, or share of the graph, counts as none


def structural_entropy(adjacency: Array, assignments: Array) -> Array:
    """H2 in bits, [...]. It is the discrete formula wherever `assignments` is one-hot.

    Args:
        adjacency: [..., node, node], symmetric and not negative. Without edges it gives 0.
        assignments: [..., node, community], each row summing to one. Start their logits at random,
            since uniform rows are a stationary point.
    """
    total = adjacency.sum(axis=(-2, -1), keepdims=True)
    weights = adjacency / jnp.where(total > _EMPTY, total, 1.0)
    degrees = weights.sum(axis=-1)
    volumes = jnp.sum(degrees[..., None] * assignments, axis=-2)
    inside = jnp.sum(assignments * jnp.matmul(weights, assignments, precision="highest"), axis=-2)
    return _weighted_bits(inside, volumes) - _weighted_bits(degrees, degrees)


def _weighted_bits(weights: Array, shares: Array) -> Array:
    # The guard is inside the logarithm, since masking its result would leave a NaN gradient.
    return jnp.sum(weights * jnp.log2(jnp.where(shares > _EMPTY, shares, 1.0)), axis=-1)
