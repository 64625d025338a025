"""One update: the world model, the levers' losses, the policy prior and the target."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from worldmodels import hooks, replay
from worldmodels.lever import Lever
from worldmodels.losses import model_loss, policy_loss, roll_out
from worldmodels.model import Model
from worldmodels.replay import Replay, Steps

AGENT = "agent"


class Learner(NamedTuple):
    model: Model
    target_q: Any
    scale: Array  # of Q, in the policy loss
    moments: dict[str, Any]  # Adam's, by network
    lever_moments: dict[str, Any]
    updates: Array
    gradient_norms: dict[str, Array]  # summed over updates: the agent's, and each lever's loss


def start(model: Model) -> Learner:
    adam = optax.scale_by_adam()
    losses = [AGENT, *map(hooks.name_of, hooks.having(model.levers, "loss"))]
    return Learner(
        model=model,
        target_q=model.params["q"],
        scale=jnp.ones(()),
        moments={name: adam.init(params) for name, params in model.params.items()},
        lever_moments={name: adam.init(own.params) for name, own in model.own.items()},
        updates=jnp.zeros((), jnp.int32),
        gradient_norms={name: jnp.zeros(()) for name in losses},
    )


def window_lengths(model: Model) -> set[int]:
    horizon = model.config.horizon
    return {horizon, *(hooks.window_of(lever, model.config) or horizon for lever in model.levers)}


def _clip(gradient: Any, limit: float) -> tuple[Any, Array]:
    norm = optax.tree.norm(gradient)
    return optax.tree.scale(jnp.minimum(1.0, limit / (norm + 1e-6)), gradient), norm


def _adam(
    params: Any, gradient: Any, moments: Any, rate: Any, eps: float = 1e-8
) -> tuple[Any, Any]:
    direction, moments = optax.scale_by_adam(eps=eps).update(gradient, moments)
    return optax.tree.add_scale(params, -rate, direction), moments


def _lever_gradient(
    lever: Lever, learner: Learner, windows: Steps, step: Array, key: Array
) -> tuple[Any, Array]:
    """The clipped gradient on (networks, levers' parameters), and its norm beyond the lever."""
    model = learner.model

    def loss(params: Any, lever_params: Any) -> Array:
        own = {name: own._replace(params=lever_params[name]) for name, own in model.own.items()}
        moved = replace(model, params=params, own=own)
        return hooks.scalar(lever, "loss", roll_out(moved, windows, step, learner.updates, key))

    lever_params = {name: own.params for name, own in model.own.items()}
    with hooks.blame(lever, "loss"):
        gradient = jax.grad(loss, argnums=(0, 1))(model.params, lever_params)
    reach = optax.tree.norm((gradient[0], {**gradient[1], hooks.name_of(lever): None}))
    return _clip(gradient, model.config.gradient_clip)[0], reach


def update(learner: Learner, memory: Replay, step: Array, key: Array) -> Learner:
    model, config = learner.model, learner.model.config
    batch_key, model_key, policy_key, lever_key = jax.random.split(key, 4)
    windows = replay.sample(memory, config.horizon, config.batch_size, batch_key)

    def world_loss(world: dict[str, Any]) -> tuple[Array, Array]:
        rollout = roll_out(model.with_params(**world), windows, step, learner.updates, model_key)
        return model_loss(rollout, model.with_params(q=learner.target_q)), rollout.latents

    world = {name: params for name, params in model.params.items() if name != "policy"}
    gradient, latents = jax.grad(world_loss, has_aux=True)(world)
    gradient, norm = _clip(gradient, config.gradient_clip)
    norms = {AGENT: norm}

    lever_params = {name: own.params for name, own in model.own.items()}
    added, lever_gradient = optax.tree.zeros_like((model.params, lever_params))
    for lever in hooks.having(model.levers, "loss"):
        window_key, loss_key = jax.random.split(hooks.own_key(lever, lever_key))
        length = hooks.window_of(lever, model.config)
        batch = replay.sample(memory, length, config.batch_size, window_key) if length else windows
        extra, norms[hooks.name_of(lever)] = _lever_gradient(lever, learner, batch, step, loss_key)
        added, lever_gradient = optax.tree.add((added, lever_gradient), extra)

    params, moments = dict(model.params), dict(learner.moments)
    for name in world:
        rate = config.learning_rate * (config.encoder_rate_scale if name == "encoder" else 1.0)
        total = optax.tree.add(gradient[name], added[name])
        params[name], moments[name] = _adam(params[name], total, moments[name], rate)

    owns, lever_moments = dict(model.own), dict(learner.lever_moments)
    for name, own in model.own.items():
        rate = config.learning_rate if own.learning_rate is None else own.learning_rate
        moved, lever_moments[name] = _adam(
            own.params, lever_gradient[name], lever_moments[name], rate
        )
        owns[name] = own._replace(params=moved)
    model = replace(model, params=params, own=owns)

    def prior_loss(policy: Any) -> tuple[Array, Array]:
        return policy_loss(model.with_params(policy=policy), latents, learner.scale, policy_key)

    gradient, scale = jax.grad(prior_loss, has_aux=True)(params["policy"])
    total = optax.tree.add(_clip(gradient, config.gradient_clip)[0], added["policy"])
    policy, moments["policy"] = _adam(
        params["policy"], total, moments["policy"], config.learning_rate, eps=1e-5
    )

    return Learner(
        model=model.with_params(policy=policy),
        target_q=optax.incremental_update(params["q"], learner.target_q, config.target_rate),
        scale=scale,
        moments=moments,
        lever_moments=lever_moments,
        updates=learner.updates + 1,
        gradient_norms=optax.tree.add(learner.gradient_norms, norms),
    )
