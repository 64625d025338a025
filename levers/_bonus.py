"""What the exploration bonuses share: a novelty b is paid as weight·b / running_std(b).

Nothing is paid or counted before the first update. An untrained network finds everything novel,
which would make the random start the best-paid data in replay and inflate running_std for good.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from worldmodels import Lever, Model, Own, Transition
from worldmodels.model import apply
from worldmodels.running import Moments

_SETTLED = 30  # novelties seen before their deviation is trusted enough to divide by


class State(NamedTuple):
    features: Moments
    novelties: Moments
    latest: jax.Array  # the novelty of the last transition
    own: Any  # the subclass's

    @classmethod
    def empty(cls, features: int, own: Any = None) -> "State":
        return cls(Moments.empty((features,)), Moments.empty(), jnp.zeros(()), own)


@dataclass(frozen=True)
class Bonus(Lever):
    weight: float = 1.0

    def features(self, transition: Transition) -> jax.Array:
        """What `State.features` standardises."""
        return transition.next_observation

    def novelty(self, transition: Transition, features: jax.Array) -> jax.Array:
        raise NotImplementedError

    def is_ready(self, transition: Transition) -> jax.Array:
        return transition.update > 0

    def remember(self, state: State, features: jax.Array) -> State:
        return state

    def observe(self, transition: Transition) -> State:
        model, features = transition.model, self.features(transition)
        state: State = model[self].state
        state = state._replace(features=state.features.add(features))
        novelty = self.novelty(transition._replace(model=model.with_state(self, state)), features)
        novelties = jax.lax.cond(
            self.is_ready(transition), state.novelties.add, lambda _: state.novelties, novelty
        )
        return self.remember(state._replace(novelties=novelties, latest=novelty), features)

    def bonus(self, transition: Transition) -> jax.Array:
        state: State = transition.model[self].state
        paid = self.weight * state.latest / state.novelties.deviation
        return jnp.where(state.novelties.seen >= _SETTLED, paid, 0.0)


@dataclass(frozen=True)
class LearnedBonus(Bonus):
    """One that trains a network on standardised observations.

    Its sizes follow the agent's, so that at `paper` they are 2×256 units and a rate of 1e-4.
    """

    outputs: int = 64

    def init(self, model: Model, key: jax.Array) -> Own:
        size = model.spaces.observation_size
        params = self._network(model).init(key, jnp.zeros(size))
        return Own(params, State.empty(size), learning_rate=model.config.learning_rate / 3)

    def embed(self, model: Model, params: Any, observation: jax.Array) -> jax.Array:
        inputs = model[self].state.features.standardise(observation)
        return apply(self._network(model), params, inputs)

    def _network(self, model: Model) -> nn.Module:
        width = model.config.encoder_width
        layers = nn.Dense(width), nn.relu, nn.Dense(width), nn.relu, nn.Dense(self.outputs)
        return nn.Sequential(layers)
