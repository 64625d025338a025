"""Keeps MJX's forward kinematics from taking time exponential in the length of a limb.

On a CPU, the XLA of JAX 0.10 fuses a chain of quaternion products into one kernel, which computes
each product anew for every use. That makes a Panda arm 40 times slower to simulate.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array


@contextmanager
def unfused() -> Iterator[None]:
    """While MJX is traced inside, each quaternion product ends its kernel. No value changes."""
    math: Any = sys.modules.get("mujoco.mjx._src.math")
    if math is None or jax.default_backend() != "cpu" or jax.__version_info__ >= (0, 11):
        yield
        return
    product = math.quat_mul
    math.quat_mul = lambda u, v: _scattered(product(u, v))
    try:
        yield
    finally:
        math.quat_mul = product


def _scattered(quaternion: Array) -> Array:
    """A copy, by the one cheap operation that XLA neither fuses nor simplifies away."""
    return jnp.zeros_like(quaternion).at[np.arange(4)[::-1]].set(quaternion[::-1])
