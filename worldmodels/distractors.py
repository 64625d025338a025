"""Nuisance observations: each follows x ← 0.95·x + √(1 − 0.95²)·ε, so it stays standard normal."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

_MEMORY = 0.95  # the correlation between one step of the environment and the next


class State(NamedTuple):
    inner: Any
    noise: Array
    key: Array

    @property
    def obs(self) -> Any:
        return jnp.concatenate([self.inner.obs, self.noise])

    @property
    def reward(self) -> Any:
        return self.inner.reward

    @property
    def done(self) -> Any:
        return self.inner.done


@dataclass(frozen=True)
class WithDistractors:
    """A simulator whose physics, starts included, are those of `inner`."""

    inner: Any
    count: int

    @property
    def action_size(self) -> int:
        return int(self.inner.action_size)

    def reset(self, key: Array) -> State:
        own = jax.random.fold_in(key, 2**31)  # a small number would give a key of `inner`'s split
        return State(self.inner.reset(key), *self._draw(own))

    def step(self, state: State, action: Array) -> State:
        fresh, key = self._draw(state.key)
        noise = _MEMORY * state.noise + math.sqrt(1 - _MEMORY**2) * fresh
        return State(self.inner.step(state.inner, action), noise, key)

    def _draw(self, key: Array) -> tuple[Array, Array]:
        key, draw = jax.random.split(key)
        return jax.random.normal(draw, (self.count,)), key
