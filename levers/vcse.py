"""Value-conditional state entropy (Kim et al. 2023), as the campaign simplified it.

With f a frozen random tanh projection of the next observation, x = [f, V] is standardised, and
V's entry is halved. b is the log distance from x to its 12th neighbour among the latest states.
"""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp

from levers._bonus import Bonus, State
from worldmodels import Model, Own, Transition

_NEAREST = 1e-6  # a state that repeats exactly has no log distance


@dataclass(frozen=True)
class VCSE(Bonus):
    """Paying for states that are rare among those of like value finds sparse rewards."""

    neighbour: int = 12
    memory: int = 2048
    projected: int = 32

    def init(self, model: Model, key: jax.Array) -> Own:
        inputs, size = model.spaces.observation_size, self.size(model)
        own = {
            "projection": jax.random.normal(key, (inputs, self.projected)) / inputs**0.5,
            "states": jnp.zeros((self.memory, size + 1)),  # a ring, not standardised
        }
        return Own(state=State.empty(size + 1, own))

    def size(self, model: Model) -> int:
        """Of f."""
        return self.projected

    def describe(self, model: Model, observation: jax.Array) -> jax.Array:
        """f"""
        return jnp.tanh(observation @ model[self].state.own["projection"])

    def features(self, transition: Transition) -> jax.Array:
        model, observation = transition.model, transition.next_observation
        return jnp.append(self.describe(model, observation), model.value(model.encode(observation)))

    def placed(self, state: State, features: jax.Array) -> jax.Array:
        """x"""
        return state.features.standardise(features).at[..., -1].multiply(0.5)

    def log_distance(self, point: jax.Array, others: jax.Array, valid: Any) -> jax.Array:
        """To the 12th nearest of the valid others, or to the farthest while there are fewer."""
        squares = jnp.where(valid, jnp.sum((others - point) ** 2, axis=-1), jnp.inf)
        nearest = -jax.lax.top_k(-squares, self.neighbour)[0]
        square = jnp.max(nearest, where=nearest < jnp.inf, initial=_NEAREST**2)
        return 0.5 * jnp.log(square)

    def novelty(self, transition: Transition, features: jax.Array) -> jax.Array:
        state: State = transition.model[self].state
        earlier = jnp.arange(self.memory) < state.features.seen - 1
        states = self.placed(state, state.own["states"])
        return self.log_distance(self.placed(state, features), states, earlier)

    def remember(self, state: State, features: jax.Array) -> State:
        slot = (state.features.seen.astype(int) - 1) % self.memory
        states = state.own["states"].at[slot].set(features)
        return state._replace(own=state.own | {"states": states})
