"""Geometric clustering whose prototypes must also predict the reward.

With one learned reward w for each prototype, it adds reward_weight·mean(c·w − r)².

Adam moves w by about the learning rate an update, whatever its gradient, so a short run would leave
it near zero. Below the least full-scale budget, w's unit is larger in proportion.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from levers._scale import TO_OFFICIAL
from levers.geometric_clustering import GeometricClustering
from worldmodels import Model, Own, Rollout, Trained, diagnostic

_LEAST_FULL_BUDGET = 500_000


@dataclass(frozen=True)
class BehaviouralClustering(GeometricClustering):
    """Clusters that share a reward, and not only a neighbourhood, abstract what control needs."""

    reward_weight: float = 0.5 * TO_OFFICIAL

    def init(self, model: Model, key: jax.Array) -> Own:
        return Own(params=super().init(model, key).params | {"rewards": jnp.zeros(self.prototypes)})

    def reward_error(self, rollout: Rollout) -> jax.Array:
        unit = max(1.0, _LEAST_FULL_BUDGET / rollout.model.budget)
        predicted = self.moves(rollout)[0] @ (unit * rollout.model[self].params["rewards"])
        return jnp.mean((predicted - rollout.rewards.ravel()) ** 2)

    def objective(self, rollout: Rollout) -> jax.Array:
        return super().objective(rollout) + self.reward_weight * self.reward_error(rollout)

    @diagnostic
    def reward_error_ratio(self, trained: Trained) -> jax.Array:
        """On replay, over the error of predicting the mean reward."""
        return self.reward_error(trained.replay) / (trained.replay.rewards.var() + 1e-8)
