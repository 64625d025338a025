"""A running mean and deviation, for a lever to keep in its state."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array


class Moments(NamedTuple):
    """Welford's (1962) recurrence."""

    seen: Array
    mean: Array
    squares: Array  # the summed squared distances from the mean

    @classmethod
    def empty(cls, shape: tuple[int, ...] = ()) -> "Moments":
        return cls(jnp.zeros(()), jnp.zeros(shape), jnp.zeros(shape))

    def add(self, x: Array) -> "Moments":
        seen = self.seen + 1
        mean = self.mean + (x - self.mean) / seen
        return Moments(seen, mean, self.squares + (x - self.mean) * (x - mean))

    @property
    def deviation(self) -> Array:
        """1 wherever the values have not yet varied, so that it is always safe to divide by."""
        return jnp.where(self.squares > 0, jnp.sqrt(self.squares / jnp.maximum(self.seen, 1)), 1.0)

    def standardise(self, x: Array) -> Array:
        return (x - self.mean) / self.deviation
