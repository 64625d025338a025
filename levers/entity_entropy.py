"""The structural-entropy loss on the entity graph. It needs the `EntityGraph` agent.

A is the cosine between a state's tokens, and S the softmax of a linear map of each token, so that
it serves any order and count of entities. L = weight·mean H2(A, S).
"""

from dataclasses import dataclass
from typing import cast

import jax
import jax.numpy as jnp
import numpy as np

from levers._scale import ORIGINAL_REWARD_WEIGHT
from worldmodels import EntityModel, Lever, Model, Own, Rollout, Trained, diagnostic
from worldmodels import structural_entropy as soft_entropy

_CHECKED = 32  # states


@dataclass(frozen=True)
class EntityEntropy(Lever):
    """Entities that fall into a few communities carry over to counts that training never saw."""

    weight: float = 100 * 0.005  # beside the original's reward loss. It follows the agent's.
    communities: int = 3

    def init(self, model: Model, key: jax.Array) -> Own:
        size = cast(EntityModel, model).config.token_size
        return Own(params=0.5 * jax.random.normal(key, (size, self.communities)))

    def partition(self, rollout: Rollout) -> tuple[jax.Array, jax.Array]:
        """A and S of each window's first state."""
        model, latent = cast(EntityModel, rollout.model), rollout.latents[0]
        return model.graph(latent), jax.nn.softmax(model.tokens(latent) @ model[self].params)

    def loss(self, rollout: Rollout) -> jax.Array:
        scale = rollout.model.config.reward_weight / ORIGINAL_REWARD_WEIGHT
        return self.weight * scale * soft_entropy(*self.partition(rollout)).mean()

    @diagnostic
    def gap_to_the_discrete_formula(self, trained: Trained) -> float:
        """The largest in bits, once each entity is put in its likeliest community."""
        from levergate.probes import structural_entropy  # slow to import

        graphs, shares = (it[:_CHECKED] for it in self.partition(trained.replay))
        labels = shares.argmax(axis=-1)
        soft = soft_entropy(graphs, jnp.eye(self.communities)[labels])
        discrete = list(map(structural_entropy, np.asarray(graphs), np.asarray(labels)))
        return float(np.abs(np.asarray(soft) - discrete).max())
