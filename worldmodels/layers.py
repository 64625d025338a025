"""TD-MPC2's layers, with derivatives written out where that saves passes over the batch.

They are JVPs, so that forward mode and second derivatives work too.
"""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Inputs = Array | tuple[Array, ...]
"""A tuple stands for its concatenation. A part with one row is shared by the whole batch."""

NORMAL = nn.initializers.normal(0.02)

# From this many inputs, a layer's time goes to its products, and below it to launching kernels.
WIDE = 128


def joined(inputs: Inputs) -> Array:
    parts = jax.tree.leaves(inputs)
    batch = jnp.broadcast_shapes(*(part.shape[:-1] for part in parts))
    return jnp.concatenate([jnp.broadcast_to(it, (*batch, it.shape[-1])) for it in parts], axis=-1)


def fence(x: Array) -> Array:
    """The identity. Without it, XLA on a CPU fuses products into reductions and slows both."""
    precision = jnp.finfo(x.dtype)  # type: ignore[no-untyped-call]
    return jax.lax.reduce_precision(x, precision.nexp, precision.nmant)


@jax.custom_jvp
def _product(x: Array, kernel: Array) -> Array:
    return x @ kernel


@_product.defjvp
def _product_jvp(primals: tuple[Array, ...], tangents: tuple[Array, ...]) -> tuple[Array, Array]:
    # The kernel's gradient is xᵀ·g, which a CPU computes sooner from a transposed copy of x.
    (x, kernel), (dx, dkernel) = primals, tangents
    transposed = jax.lax.optimization_barrier(x.T)  # type: ignore[no-untyped-call]
    return x @ kernel, dx @ kernel + jnp.einsum("ib,io->bo", transposed, dkernel)


class Dense(nn.Module):
    """`nn.Dense`. Wide inputs are multiplied part by part, so that a shared part is multiplied
    once, and a constant part costs no gradient."""

    size: int
    kernel_init: nn.initializers.Initializer = NORMAL

    @nn.compact
    def __call__(self, inputs: Inputs) -> Array:
        parts = jax.tree.leaves(inputs)
        ends = np.cumsum([part.shape[-1] for part in parts]).tolist()
        kernel = self.param("kernel", self.kernel_init, (ends[-1], self.size))
        total: Array = self.param("bias", nn.initializers.zeros, (self.size,))
        if ends[-1] < WIDE:
            return joined(inputs) @ kernel + total
        for part, rows in zip(parts, jnp.split(kernel, ends[:-1]), strict=True):
            transposes = part.ndim == 2 and jax.default_backend() == "cpu"
            total += _product(part, rows) if transposes else part @ rows
        return total


def _standardised(x: Array) -> tuple[Array, Array]:
    mean = x.mean(axis=-1, keepdims=True)
    variance = jnp.maximum(jnp.mean(x * x, axis=-1, keepdims=True) - mean * mean, 0)
    precision = jax.lax.rsqrt(variance + 1e-5)
    return (x - mean) * precision, precision


@jax.custom_jvp
def standardise(x: Array) -> Array:
    """To mean 0 and variance 1 along the last axis."""
    return _standardised(x)[0]


@standardise.defjvp
def _standardise_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    y, precision = _standardised(*primals)
    dy = tangents[0] * precision
    return y, dy - dy.mean(axis=-1, keepdims=True) - y * jnp.mean(y * dy, axis=-1, keepdims=True)


class LayerNorm(nn.Module):
    @nn.compact
    def __call__(self, x: Array) -> Array:
        scale = self.param("scale", nn.initializers.ones, x.shape[-1:])
        bias = self.param("bias", nn.initializers.zeros, x.shape[-1:])
        return standardise(fence(x)) * scale + bias


@jax.custom_jvp
def _mish_and_slope(x: Array) -> tuple[Array, Array]:
    # tanh(softplus(x)) is n / (n + 2), which past 20 is 1 in float32.
    capped = jnp.minimum(x, 20.0)
    e = jnp.exp(capped)
    n = e * (e + 2)
    return x * n / (n + 2), (n * (n + 2) + 4 * capped * e * (e + 1)) / ((n + 2) * (n + 2))


@_mish_and_slope.defjvp
def _mish_and_slope_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Any, Any]:
    # Past 9 the curvature is about 1e-6 at most, and the quotient rule would overflow.
    y, slope = _mish_and_slope(*primals)
    _, bend = jax.jvp(lambda x: _mish_and_slope.fun(jnp.minimum(x, 9.0))[1], primals, tangents)
    return (y, slope), (tangents[0] * slope, bend)


@jax.custom_jvp
def mish(x: Array) -> Array:
    """x·tanh(softplus(x)), with one exponential."""
    return _mish_and_slope(x)[0]


@mish.defjvp
def _mish_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    y, slope = _mish_and_slope(*primals)
    return y, tangents[0] * slope
