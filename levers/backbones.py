"""Other trunks for the encoder, the dynamics and any jump model. SimNorm stays.

Each is as wide as the trunk that it replaces.
"""

from dataclasses import dataclass

import flax.linen as nn
import jax
import jax.numpy as jnp

from levers._measures import relative_errors
from worldmodels import Lever, Trained, diagnostic
from worldmodels.layers import Dense, LayerNorm
from worldmodels.transformer import Block


class _Gated(nn.Module):
    width: int
    blocks: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        x = Dense(self.width)(x)
        for _ in range(self.blocks):
            signal, gate = jnp.split(Dense(2 * self.width)(LayerNorm()(x)), 2, axis=-1)
            x += nn.silu(signal) * nn.sigmoid(gate)
        return x


class _Attending(nn.Module):
    plain: nn.Module
    tokens: int
    heads: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        hidden = self.plain(x)
        size = hidden.shape[-1] // self.tokens
        block = Block(min(self.heads, size), feed_forward=2 * size)
        visible = jnp.ones((self.tokens, self.tokens), bool)
        return block(hidden.reshape(-1, self.tokens, size), visible)[0].reshape(hidden.shape)


@dataclass(frozen=True)
class _Backbone(Lever):
    @diagnostic
    def prediction_error(self, trained: Trained) -> jax.Array:
        return relative_errors(trained.held_out).mean()


@dataclass(frozen=True)
class ResMLP(_Backbone):
    """Gated residual blocks, x ← x + SiLU(W₁·LN(x))·sigmoid(W₂·LN(x)), model dynamics better."""

    blocks: int = 4

    def trunk(self, plain: nn.Module) -> nn.Module:
        return _Gated(plain.widths[-1], self.blocks)


@dataclass(frozen=True)
class Attention(_Backbone):
    """A transformer block over slices of the MLP's output models dynamics better."""

    tokens: int = 8
    heads: int = 4

    def trunk(self, plain: nn.Module) -> nn.Module:
        return _Attending(plain, self.tokens, self.heads)
