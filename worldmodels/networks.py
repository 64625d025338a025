"""TD-MPC2's networks, as Flax modules."""

import flax.linen as nn
import jax

from worldmodels.layers import NORMAL, Dense, Inputs, LayerNorm, fence, joined, mish


def simnorm(x: jax.Array, group: int) -> jax.Array:
    """A softmax over each group of entries."""
    return fence(jax.nn.softmax(fence(x).reshape(*x.shape[:-1], -1, group)).reshape(x.shape))


class Trunk(nn.Module):
    """Hidden layers of Linear, LayerNorm and Mish. Given a key, the first has dropout."""

    widths: tuple[int, ...]
    dropout: float = 0.0

    @nn.compact
    def __call__(self, x: Inputs, dropout_key: jax.Array | None = None) -> jax.Array:
        for layer, width in enumerate(self.widths):
            linear = Dense(width)(x)
            if layer == 0 and dropout_key is not None:
                linear = nn.Dropout(self.dropout, deterministic=False)(linear, rng=dropout_key)
            x = mish(LayerNorm()(linear))
        return joined(x)


class LatentNetwork(nn.Module):
    """A trunk that ends in a SimNorm latent: the encoder and the dynamics."""

    trunk: nn.Module
    size: int
    group: int

    @nn.compact
    def __call__(self, x: Inputs) -> jax.Array:
        # A lever's trunk is given one array.
        hidden = self.trunk(x if type(self.trunk) is Trunk else joined(x))
        return simnorm(LayerNorm()(Dense(self.size)(hidden)), self.group)


class Head(nn.Module):
    """A trunk that ends in a plain Linear: reward, Q, termination and the policy."""

    trunk: Trunk
    size: int
    starts_at_zero: bool = False

    @nn.compact
    def __call__(self, x: Inputs, dropout_key: jax.Array | None = None) -> jax.Array:
        kernel_init = nn.initializers.zeros if self.starts_at_zero else NORMAL
        return fence(Dense(self.size, kernel_init)(self.trunk(x, dropout_key)))
