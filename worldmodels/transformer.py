"""The pre-norm transformer block that the token and entity models share."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

_HIDDEN = -1e9  # finite, so that a row with nothing visible is uniform and not NaN


class Memo(NamedTuple):
    """What later tokens need of earlier ones: [batch, token, width]."""

    keys: Array
    values: Array


class Block(nn.Module):
    heads: int
    feed_forward: int

    @nn.compact
    def __call__(
        self, x: Array, visible: Array, earlier: Memo | None = None, slot: Array | None = None
    ) -> tuple[Array, Memo, Array]:
        """The mixed tokens, their memo, and the attention [batch, query, key], averaged over heads.

        Args:
            x: [batch, query, width].
            visible: broadcasts to [batch, query, key].
            earlier: the memo that a single query joins, where `slot` [batch, key] is true.
        """
        width = x.shape[-1]
        queries, *own = jnp.split(dense(3 * width, nn.LayerNorm()(x)), 3, axis=-1)
        memo = Memo(*own)
        if earlier is not None and slot is not None:
            memo = jax.tree.map(
                lambda new, old: jnp.where(slot[..., None], new, old), memo, earlier
            )
        queries, keys, values = (
            it.reshape(*it.shape[:2], self.heads, -1) for it in (queries, *memo)
        )
        scores = jnp.einsum("bqhd,bkhd->bhqk", queries, keys) * (width // self.heads) ** -0.5
        attention = jax.nn.softmax(jnp.where(visible[..., None, :, :], scores, _HIDDEN))
        x += dense(width, jnp.einsum("bhqk,bkhd->bqhd", attention, values).reshape(x.shape))
        x += dense(width, nn.gelu(dense(self.feed_forward, nn.LayerNorm()(x))))
        return x, memo, attention.mean(axis=1)


def dense(size: int, x: Array) -> Array:
    """A linear layer inside a compact module, on merged batch axes, which XLA multiplies faster."""
    return nn.Dense(size)(x.reshape(-1, x.shape[-1])).reshape(*x.shape[:-1], size)
