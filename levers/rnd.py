"""Random network distillation (Burda et al. 2019).

b is the mean squared error between a trained and a frozen random network on the standardised next
observation. Each decision's stored reward is r + weight·b / running_std(b).

Nothing is paid or counted before the first update. An untrained predictor errs hugely everywhere,
which would make the random start the best-paid data in replay and inflate running_std for good.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from worldmodels import Lever, Model, Own, Rollout, Trained, Transition, diagnostic
from worldmodels.model import apply
from worldmodels.planner import random_planner
from worldmodels.running import Moments

_SETTLED = 30  # errors seen before their deviation is trusted enough to divide by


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
        errors = jax.lax.cond(
            transition.update > 0, state.errors.add, lambda _: state.errors, error
        )
        return state._replace(errors=errors)

    def bonus(self, transition: Transition) -> jax.Array:
        errors: Moments = transition.model[self].state.errors
        error = self.error(transition.model, transition.next_observation)
        return jnp.where(errors.seen >= _SETTLED, self.weight * error / errors.deviation, 0.0)

    @diagnostic
    def novelty_ratio(self, trained: Trained) -> jax.Array:
        """The mean bonus of unseen states over that of stored ones.

        Of the states in new episodes, by the agent and by random actions, the unseen ones are the
        tenth that lie farthest from anything stored.
        """
        from scipy.spatial import KDTree  # slow to import, and needed only here

        model, familiar = trained.model, trained.stored.next_observation
        wandered = trained.play(random_planner(model)).steps.next_observation
        new = jnp.concatenate([trained.held_out.observations[1], *wandered])
        standardise = model[self].state.observations.standardise
        distance, _ = KDTree(standardise(familiar)).query(standardise(new))
        unseen = new[distance >= np.quantile(distance, 0.9)]
        return self.error(model, unseen).mean() / self.error(model, familiar).mean()
