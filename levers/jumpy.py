"""The jumpy model: heads that predict k steps at once, and a planner that chains them.

With detached encodings z* and windows of 2k actions,

    L = 10·(MSE(d_k(z_0), z*_k) + MSE(d_k(d_k(z_0)), z*_2k)) + 0.05·CE(R_k, Σ_{t<k} γ^t r_t)

and the planner scores N jumps by Σ_i γ^(ik)·R_k + γ^(Nk)·V(z_N).
"""

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp

from worldmodels import Lever, Model, Own, Planner, Rollout, Trained, diagnostic
from worldmodels.model import apply
from worldmodels.planner import Move, imagine, mppi


@dataclass(frozen=True)
class Jumpy(Lever):
    """One jump errs less than k single steps, so a planner that jumps can see further."""

    k: int = 4
    jumps: int = 6
    consistency_weight: float = 10.0
    reward_weight: float = 0.05

    def init(self, model: Model, key: jax.Array) -> Own:
        inputs = jnp.zeros(model.config.latent_size + self.k * model.spaces.action_size)
        dynamics_key, reward_key = jax.random.split(key)
        return Own(
            params={
                "dynamics": model.dynamics_network().init(dynamics_key, inputs),
                "reward": model.reward_network().init(reward_key, inputs),
            }
        )

    def jump(self, model: Model, latent: jax.Array, actions: jax.Array) -> jax.Array:
        """d_k, on [batch, latent] and [k, batch, action]."""
        params = model[self].params["dynamics"]
        return apply(model.dynamics_network(), params, _inputs(latent, actions))

    def reward_logits(self, model: Model, latent: jax.Array, actions: jax.Array) -> jax.Array:
        """R_k, on the same."""
        return apply(model.reward_network(), model[self].params["reward"], _inputs(latent, actions))

    def window(self, model: Model) -> int:
        return 2 * self.k

    def loss(self, rollout: Rollout) -> jax.Array:
        model, k, actions = rollout.model, self.k, rollout.actions
        start = rollout.latents[0]
        targets = jax.lax.stop_gradient(model.encode(rollout.observations[k::k]))
        once = self.jump(model, start, actions[:k])
        twice = self.jump(model, once, actions[k:])
        consistency = jnp.mean((once - targets[0]) ** 2) + jnp.mean((twice - targets[1]) ** 2)
        earned = model.config.discount ** jnp.arange(k) @ rollout.rewards[:k]
        reward = model.cross_entropy(self.reward_logits(model, start, actions[:k]), earned).mean()
        return self.consistency_weight * consistency + self.reward_weight * reward

    def move(
        self, model: Model, made: jax.Array, latent: jax.Array, actions: jax.Array
    ) -> tuple[jax.Array, jax.Array, float]:
        reward = model.decode(self.reward_logits(model, latent, actions))
        return reward, self.jump(model, latent, actions), model.config.discount**self.k

    def score(
        self, model: Model, move: Move, latent: jax.Array, actions: jax.Array, key: jax.Array
    ) -> jax.Array:
        by_jump = actions.reshape(self.jumps, self.k, *actions.shape[1:])
        latent, total, weight = imagine(model, move, latent, by_jump)
        return jnp.asarray(total + weight * model.value(latent))

    def planner_with(self, model: Model, move: Move, note: str = "") -> Planner:
        name = f"MPPI, {self.jumps} jumps of {self.k}{note}"
        return mppi(model, partial(self.score, model, move), self.jumps * self.k, 0, name)

    def planner(self, model: Model, inner: Planner) -> Planner:
        return self.planner_with(model, partial(self.move, model))

    def errors(self, rollout: Rollout) -> jax.Array:
        """[batch]: the distance from where one jump lands to where it should."""
        jumped = self.jump(rollout.model, rollout.encoded[0], rollout.actions[: self.k])
        return jnp.asarray(jnp.linalg.norm(jumped - rollout.encoded[self.k], axis=-1))

    @diagnostic
    def jump_error_ratio(self, trained: Trained) -> jax.Array:
        """The held-out error of one jump over that of k one-step predictions."""
        rollout, k = trained.held_out, self.k
        stepped = jnp.linalg.norm(rollout.latents[k] - rollout.encoded[k], axis=-1)
        return jnp.asarray(self.errors(rollout).mean() / stepped.mean())


def _inputs(latent: jax.Array, actions: jax.Array) -> jax.Array:
    return jnp.concatenate([latent, *actions], axis=-1)
