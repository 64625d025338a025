"""Exploration along the Laplacian's eigenfunctions (Wu et al. 2019; Machado et al. 2017).

On standardised observations, φ minimises

    mean‖φ(o) − φ(o')‖² + mean((E[φφᵀ] − I)²)

and b = ‖φ(o') − φ(o)‖₁.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from levers._bonus import LearnedBonus
from worldmodels import Model, Rollout, Trained, Transition, diagnostic


@dataclass(frozen=True)
class Laplacian(LearnedBonus):
    """Paying for moves along the slowest directions of the state graph finds sparse rewards."""

    outputs: int = 10

    def eigenfunctions(self, model: Model, observation: jax.Array) -> jax.Array:
        return self.embed(model, model[self].params, observation)

    def loss(self, rollout: Rollout) -> jax.Array:
        phi = self.eigenfunctions(rollout.model, rollout.observations)
        rows = phi[:-1].reshape(-1, self.outputs)
        slowness = jnp.sum(jnp.diff(phi, axis=0) ** 2, axis=-1).mean()
        return slowness + jnp.mean((rows.T @ rows / len(rows) - jnp.eye(self.outputs)) ** 2)

    def novelty(self, transition: Transition, features: jax.Array) -> jax.Array:
        pair = jnp.stack([transition.observation, transition.next_observation])
        before, after = self.eigenfunctions(transition.model, pair)
        return jnp.abs(after - before).sum()

    @diagnostic
    def least_eigenvalue(self, trained: Trained) -> float:
        """Of φ's covariance on replay, past the one that a constant eigenfunction leaves at 0."""
        phi = self.eigenfunctions(trained.model, trained.replay.observations[0])
        return float(np.linalg.eigvalsh(np.cov(phi, rowvar=False))[1])
