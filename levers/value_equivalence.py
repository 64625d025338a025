"""Value equivalence (Grimm et al. 2020) across a jump. It needs `Jumpy` before it.

With the detached encoding z*_k, and the parameters of Q and the policy frozen,

    L = weight·mean(V(d_k(z_0, a_{0:k})) − sg(V(z*_k)))²
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from levers._scale import TO_OFFICIAL
from levers.jumpy import Jumpy
from worldmodels import Lever, Model, Rollout, Trained, diagnostic


@dataclass(frozen=True)
class ValueEquivalence(Lever):
    """Matching values across a jump frees capacity that the latent spends elsewhere."""

    weight: float = 0.5 * TO_OFFICIAL

    def window(self, model: Model) -> int:
        return model.lever(Jumpy).k

    def values(self, rollout: Rollout) -> tuple[jax.Array, jax.Array]:
        """Where the jump lands, and where it should."""
        model, value = rollout.model, rollout.model.frozen().value
        landed = model.lever(Jumpy).jump(model, rollout.latents[0], rollout.actions)
        return value(landed), jax.lax.stop_gradient(value(model.encode(rollout.observations[-1])))

    def loss(self, rollout: Rollout) -> jax.Array:
        predicted, target = self.values(rollout)
        return self.weight * jnp.mean((predicted - target) ** 2)

    @diagnostic
    def jump_value_error(self, trained: Trained) -> jax.Array:
        """The held-out RMS error, over the RMS value, so that tasks count alike."""
        predicted, target = self.values(trained.held_out)
        return jnp.sqrt(jnp.mean((predicted - target) ** 2) / jnp.mean(target**2))
