"""TD-MPC2's layers, as Flax modules."""

import flax.linen as nn
import jax
import jax.numpy as jnp

_NORMAL = nn.initializers.normal(0.02)


def mish(x: jax.Array) -> jax.Array:
    """x·tanh(softplus(x)) with one exponential. Past 20 the ratio is 1 in float32."""
    e = jnp.exp(jnp.minimum(x, 20.0))
    n = e * (e + 2)
    return x * n / (n + 2)


def simnorm(x: jax.Array, group: int) -> jax.Array:
    """A softmax over each group of entries."""
    return jax.nn.softmax(x.reshape(*x.shape[:-1], -1, group)).reshape(x.shape)


def _layer_norm(x: jax.Array) -> jax.Array:
    return jnp.asarray(nn.LayerNorm(epsilon=1e-5)(x))


class Trunk(nn.Module):
    """Hidden layers of Linear, LayerNorm and Mish. Given a key, the first has dropout."""

    widths: tuple[int, ...]
    dropout: float = 0.0

    @nn.compact
    def __call__(self, x: jax.Array, dropout_key: jax.Array | None = None) -> jax.Array:
        for layer, width in enumerate(self.widths):
            x = nn.Dense(width, kernel_init=_NORMAL)(x)
            if layer == 0 and dropout_key is not None:
                x = nn.Dropout(self.dropout, deterministic=False)(x, rng=dropout_key)
            x = mish(_layer_norm(x))
        return x


class LatentNetwork(nn.Module):
    """A trunk that ends in a SimNorm latent: the encoder and the dynamics."""

    trunk: nn.Module
    size: int
    group: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        x = nn.Dense(self.size, kernel_init=_NORMAL)(self.trunk(x))
        return simnorm(_layer_norm(x), self.group)


class Head(nn.Module):
    """A trunk that ends in a plain Linear: reward, Q, termination and the policy."""

    trunk: Trunk
    size: int
    starts_at_zero: bool = False

    @nn.compact
    def __call__(self, x: jax.Array, dropout_key: jax.Array | None = None) -> jax.Array:
        kernel_init = nn.initializers.zeros if self.starts_at_zero else _NORMAL
        return nn.Dense(self.size, kernel_init=kernel_init)(self.trunk(x, dropout_key))
