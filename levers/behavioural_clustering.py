"""Geometric clustering whose prototypes must also predict the reward.

With one learned reward w for each prototype, it adds reward_weight·mean(c·w − r)².
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from levers._scale import TO_OFFICIAL
from levers.geometric_clustering import GeometricClustering
from worldmodels import Model, Own, Rollout


@dataclass(frozen=True)
class BehaviouralClustering(GeometricClustering):
    """Clusters that share a reward, and not only a neighbourhood, abstract what control needs."""

    reward_weight: float = 10 * 0.5 * TO_OFFICIAL

    def init(self, model: Model, key: jax.Array) -> Own:
        return Own(params=super().init(model, key).params | {"rewards": jnp.zeros(self.prototypes)})

    def objective(self, rollout: Rollout) -> jax.Array:
        predicted = self.moves(rollout)[0] @ rollout.model[self].params["rewards"]
        error = jnp.mean((predicted - rollout.rewards.ravel()) ** 2)
        return super().objective(rollout) + self.reward_weight * error
