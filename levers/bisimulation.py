"""A bisimulation metric on the latent (Zhang et al. 2021).

Each state i is paired with a random j of the batch. With detached next latents z',

    L = weight·mean(‖z_i − z_j‖₁ − |r_i − r_j| − γ·‖z'_i − z'_j‖₂)²
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from levers._measures import spearman
from levers._scale import TO_OFFICIAL
from worldmodels import Lever, Rollout, Trained, diagnostic


@dataclass(frozen=True)
class Bisimulation(Lever):
    """A latent in which distance is behavioural difference discards what control does not need."""

    weight: float = 0.01 * TO_OFFICIAL

    def distances(self, rollout: Rollout) -> tuple[jax.Array, jax.Array]:
        """Between the paired latents, and what they should be."""
        latent, reward = rollout.encoded[0], rollout.rewards[0]
        after = jax.lax.stop_gradient(rollout.encoded[1])
        other = jax.random.permutation(rollout.key, len(latent))
        onward = jnp.sqrt(jnp.sum((after - after[other]) ** 2, axis=-1) + 1e-8)
        target = jnp.abs(reward - reward[other]) + rollout.model.config.discount * onward
        return jnp.abs(latent - latent[other]).sum(axis=-1), target

    def loss(self, rollout: Rollout) -> jax.Array:
        distance, target = self.distances(rollout)
        return self.weight * jnp.mean((distance - target) ** 2)

    @diagnostic
    def distance_correlation(self, trained: Trained) -> float:
        return spearman(*self.distances(trained.held_out))

    @diagnostic
    def latent_variance(self, trained: Trained) -> jax.Array:
        return trained.held_out.encoded[0].var(axis=0).mean()
