"""Random network distillation (Burda et al. 2019).

b is the mean squared error between a trained and a frozen random network on the standardised next
observation. The stored reward is r + weight·b / running_std(b).
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from worldmodels import Lever, Model, Own, Rollout, Trained, Transition, diagnostic
from worldmodels.model import apply
from worldmodels.running import Moments


class State(NamedTuple):
    target: Any  # the frozen network's parameters
    observations: Moments
    errors: Moments


@dataclass(frozen=True)
class RND(Lever):
    """Paying for states that a predictor has not yet learned finds sparse rewards sooner."""

    weight: float = 1.0
    outputs: int = 64

    # Sizes follow the agent's, so that at `paper` they are 2×256 units and a rate of 1e-4.
    def network(self, model: Model) -> nn.Module:
        width = model.config.encoder_width
        layers = nn.Dense(width), nn.relu, nn.Dense(width), nn.relu, nn.Dense(self.outputs)
        return nn.Sequential(layers)

    def init(self, model: Model, key: jax.Array) -> Own:
        observation = jnp.zeros(model.spaces.observation_size)
        predictor, target = (
            self.network(model).init(it, observation) for it in jax.random.split(key)
        )
        state = State(target, Moments.empty(observation.shape), Moments.empty())
        return Own(predictor, state, learning_rate=model.config.learning_rate / 3)

    def error(self, model: Model, observation: jax.Array) -> jax.Array:
        own, network = model[self], self.network(model)
        inputs = own.state.observations.standardise(observation)
        gap = apply(network, own.params, inputs) - apply(network, own.state.target, inputs)
        return jnp.mean(gap**2, axis=-1)

    def loss(self, rollout: Rollout) -> jax.Array:
        return self.error(rollout.model, rollout.observations[1:]).mean()

    def observe(self, transition: Transition) -> State:
        state: State = transition.model[self].state
        state = state._replace(observations=state.observations.add(transition.next_observation))
        error = self.error(transition.model.with_state(self, state), transition.next_observation)
        return state._replace(errors=state.errors.add(error))

    def bonus(self, transition: Transition) -> jax.Array:
        errors: Moments = transition.model[self].state.errors
        error = self.error(transition.model, transition.next_observation)
        return self.weight * error / errors.deviation

    @diagnostic
    def novelty_ratio(self, trained: Trained) -> jax.Array:
        """The mean bonus of unseen states over that of stored ones.

        Unseen states shuffle each coordinate of the stored ones on its own: every value is
        familiar, and only the combinations are new.
        """
        familiar = trained.replay.observations[1]
        unseen = jax.random.permutation(trained.replay.key, familiar, axis=0, independent=True)
        return self.error(trained.model, unseen).mean() / self.error(trained.model, familiar).mean()
