"""Random network distillation (Burda et al. 2019).

b is the mean squared error between a trained and a frozen random network on the standardised next
observation.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from levers._bonus import LearnedBonus
from worldmodels import Model, Own, Rollout, Trained, Transition, diagnostic
from worldmodels.planner import random_planner


@dataclass(frozen=True)
class RND(LearnedBonus):
    """Paying for states that a predictor has not yet learned finds sparse rewards sooner."""

    def init(self, model: Model, key: jax.Array) -> Own:
        keys = jax.random.split(key)
        predictor, target = super().init(model, keys[0]), super().init(model, keys[1])
        return predictor._replace(state=predictor.state._replace(own=target.params))

    def error(self, model: Model, observation: jax.Array) -> jax.Array:
        networks = model[self].params, model[self].state.own
        predicted, target = (self.embed(model, it, observation) for it in networks)
        return jnp.mean((predicted - target) ** 2, axis=-1)

    def loss(self, rollout: Rollout) -> jax.Array:
        return self.error(rollout.model, rollout.observations[1:]).mean()

    def novelty(self, transition: Transition, features: jax.Array) -> jax.Array:
        return self.error(transition.model, features)

    @diagnostic
    def novelty_ratio(self, trained: Trained) -> jax.Array:
        """The mean bonus of unseen states over that of stored ones.

        Of the states in new episodes, by the agent and by random actions, the unseen ones are the
        tenth that lie farthest from anything stored.
        """
        from scipy.spatial import KDTree  # slow to import, and needed only here

        model, familiar = trained.model, trained.stored.next_observation
        standardise = model[self].state.features.standardise
        wandered = trained.play(random_planner(model)).steps.next_observation
        new = jnp.concatenate([trained.held_out.observations[1], *wandered])
        distance, _ = KDTree(standardise(familiar)).query(standardise(new))
        unseen = new[distance >= np.quantile(distance, 0.9)]
        return self.error(model, unseen).mean() / self.error(model, familiar).mean()
