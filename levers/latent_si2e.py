"""SI2E with the world model's own latent of the next observation as f."""

from dataclasses import dataclass

import jax

from levers.si2e import SI2E
from worldmodels import Model


@dataclass(frozen=True)
class LatentSI2E(SI2E):
    """Novelty in the learned latent is more to the point than in a random projection."""

    def size(self, model: Model) -> int:
        return model.config.latent_size

    def describe(self, model: Model, observation: jax.Array) -> jax.Array:
        return model.encode(observation)
