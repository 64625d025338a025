"""Jumps gated by disagreement: u is the distance between one jump and k one-step predictions."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from levers._gated_jumps import GatedJumps
from levers.jumpy import Jumpy
from worldmodels import Model, Rollout, Trained, diagnostic

_PERTURBATIONS, _DEVIATION = 6, 0.5


@dataclass(frozen=True)
class UncertainHorizon(GatedJumps):
    """Jumps err where the two models disagree, so a plan should stop trusting them there."""

    def doubt(self, model: Model, latent: jax.Array, actions: jax.Array) -> jax.Array:
        return jnp.asarray(_disagreement(model, latent, actions))

    def worst_doubts(self, rollout: Rollout) -> np.ndarray:
        """Each state's largest u over perturbed actions, such as the planner tries."""
        noise = jax.random.normal(rollout.key, (_PERTURBATIONS, *rollout.actions.shape))
        tried = jnp.clip(rollout.actions + _DEVIATION * noise, -1, 1)
        doubts = [self.doubts(rollout._replace(actions=it)) for it in tried]
        return np.asarray(np.max(doubts, axis=0))

    @diagnostic
    def worst_doubt_variation(self, trained: Trained) -> float:
        worst = self.worst_doubts(trained.held_out)
        return float(worst.std() / worst.mean())

    @diagnostic
    def worst_doubt_ratio(self, trained: Trained) -> float:
        rollout = trained.held_out
        return float(self.worst_doubts(rollout).mean() / self.doubts(rollout).mean())


@jax.jit  # for the refits and diagnostics, which would compile the scan anew at each call
def _disagreement(model: Model, latent: jax.Array, actions: jax.Array) -> jax.Array:
    stepped, _ = jax.lax.scan(lambda z, action: (model.next(z, action), None), latent, actions)
    jumped = model.lever(Jumpy).jump(model, latent, actions)
    return jnp.asarray(jnp.linalg.norm(jumped - stepped, axis=-1))
