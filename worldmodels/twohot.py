"""Regression as classification over symlog-spaced bins."""

import jax
import jax.numpy as jnp


def symlog(x: jax.Array) -> jax.Array:
    return jnp.sign(x) * jnp.log1p(jnp.abs(x))


def symexp(x: jax.Array) -> jax.Array:
    # Written without sign(), whose product has slope 0 instead of 1 at the origin.
    return jnp.where(x < 0, -jnp.expm1(-x), jnp.expm1(x))


def encode(x: jax.Array, bins: int, limit: float) -> jax.Array:
    """[...] to [..., bins]: unit mass split linearly between the two nearest bins."""
    position = (jnp.clip(symlog(x), -limit, limit) + limit) * ((bins - 1) / (2 * limit))
    return jnp.maximum(0.0, 1 - jnp.abs(position[..., None] - jnp.arange(bins)))


def decode(logits: jax.Array, limit: float) -> jax.Array:
    """[..., bins] to [...]."""
    centres = jnp.linspace(-limit, limit, logits.shape[-1])
    weights = jnp.exp(logits - jax.lax.stop_gradient(logits.max(axis=-1, keepdims=True)))
    return symexp(jnp.sum(weights * centres, axis=-1) / weights.sum(axis=-1))


def cross_entropy(logits: jax.Array, target: jax.Array, limit: float) -> jax.Array:
    """[..., bins] and [...] to [...]."""
    mass = encode(target, logits.shape[-1], limit)
    logits -= jax.lax.stop_gradient(logits.max(axis=-1, keepdims=True))
    return jnp.log(jnp.exp(logits).sum(axis=-1)) - jnp.sum(mass * logits, axis=-1)
