"""TD-MPC2's objectives (Hansen et al. 2024, equations 3 and 4)."""

from functools import singledispatch

import jax
import jax.numpy as jnp
import optax
from jax import Array

from worldmodels.lever import Rollout
from worldmodels.model import Model
from worldmodels.replay import Steps


@singledispatch
def roll_out(model: Model, windows: Steps, step: Array, update: Array, key: Array) -> Rollout:
    """Encode a batch of windows and unroll the dynamics along their actions."""
    # Two calls, so that a loss which detaches the later latents pays for no gradient through them.
    first, later = model.encode(windows.observation[0]), model.encode(windows.next_observation)
    latents = [first]
    for action in windows.action:
        latents.append(model.next(latents[-1], action))
    return Rollout(
        model=model,
        observations=jnp.concatenate([windows.observation[:1], windows.next_observation]),
        actions=windows.action,
        rewards=windows.reward,
        terminated=windows.terminated,
        encoded=jnp.concatenate([first[None], later]),
        latents=jnp.stack(latents),
        step=step,
        update=update,
        key=key,
    )


def td_target(target: Model, next_latent: Array, rollout: Rollout, key: Array) -> Array:
    """`target` is the model with the slow copy of Q."""
    policy_key, heads_key = jax.random.split(key)
    action, _ = target.sample_policy(next_latent, policy_key)
    value = target.two_heads(heads_key).q(next_latent, action).min(axis=0)
    return rollout.rewards + target.config.discount * (1 - rollout.terminated) * value


def _over_time(per_step: Array, rho: float) -> Array:
    """The mean of [time, batch], with step t weighted by ρ^t."""
    return jnp.mean(jnp.stack([rho**t for t in range(len(per_step))])[:, None] * per_step)


def model_loss(rollout: Rollout, target: Model) -> Array:
    model, config = rollout.model, rollout.model.config
    target_key, dropout_key = jax.random.split(rollout.key)
    next_latent = jax.lax.stop_gradient(rollout.encoded[1:])
    returns = td_target(target, next_latent, rollout, target_key)
    latent, predicted = rollout.latents[:-1], rollout.latents[1:]

    consistency = jnp.mean((predicted - next_latent) ** 2, axis=-1)
    reward = model.cross_entropy(model.reward_logits(latent, rollout.actions), rollout.rewards)
    value = model.cross_entropy(model.q_logits(latent, rollout.actions, dropout_key), returns)
    loss = _over_time(
        config.consistency_weight * consistency
        + config.reward_weight * reward
        + config.value_weight * value.mean(axis=0),
        config.rho,
    )
    if model.spaces.terminates:
        logit = model.termination_logit(predicted)
        ending = optax.sigmoid_binary_cross_entropy(logit, rollout.terminated)
        loss += config.termination_weight * ending.mean()
    return loss


def policy_loss(model: Model, latents: Array, scale: Array, key: Array) -> tuple[Array, Array]:
    """The loss on [horizon + 1, batch, latent], and the running scale of Q, moved one step."""
    config = model.config
    policy_key, heads_key, dropout_key = jax.random.split(key, 3)
    action, entropy = model.sample_policy(latents, policy_key)
    q = model.two_heads(heads_key).q(latents, action, dropout_key).mean(axis=0)
    low, high = jnp.percentile(jax.lax.stop_gradient(q[0]), jnp.array([5.0, 95.0]))
    scale += config.target_rate * (jnp.maximum(high - low, 1.0) - scale)
    return -_over_time(q / scale + config.entropy_weight * entropy, config.rho), scale
