"""One update: the world model, the levers' losses, the policy prior and the target."""

from dataclasses import replace
from functools import singledispatch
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

AGENT = "the agent"


class Learner(NamedTuple):
    model: Model
    target_q: Any
    scale: Array  # of Q, in the policy loss
    moments: dict[str, Any]  # Adam's, by network
    lever_moments: dict[str, Any]
    updates: Array
    gradient_norms: dict[str, Array]  # summed over updates: the agent's, and each lever's loss

    def after_update(self, model: Model, moments: Any, scale: Array, norm: Array) -> "Learner":
        """`norm` is that of the agent's gradient."""
        rate = model.config.target_rate
        return self._replace(
            model=model,
            target_q=optax.incremental_update(model.params["q"], self.target_q, rate),
            scale=scale,
            moments=moments,
            updates=self.updates + 1,
            gradient_norms=self.gradient_norms | {AGENT: self.gradient_norms[AGENT] + norm},
        )


def start(model: Model) -> Learner:
    fresh = optax.scale_by_adam().init
    losses = [AGENT, *map(hooks.name_of, hooks.having(model.levers, "loss"))]
    return Learner(
        model=model,
        target_q=model.params["q"],
        scale=jnp.ones(()),
        moments={name: fresh(params) for name, params in model.params.items()},
        lever_moments={name: fresh(own.params) for name, own in model.own.items()},
        updates=jnp.zeros((), jnp.int32),
        gradient_norms={name: jnp.zeros(()) for name in losses},
    )


def window_lengths(model: Model) -> set[int]:
    return {model.config.horizon, *map(model.window, model.levers)}


def update(learner: Learner, memory: Replay, step: Array, key: Array) -> Learner:
    config = learner.model.config
    batch_key, lever_key, agent_key = jax.random.split(key, 3)
    windows = replay.sample(memory, config.horizon, config.batch_size, batch_key)
    zeros = optax.tree.zeros_like(learner.model.params)

    # XLA rounds differently as it fuses differently. Behind a branch, which is always taken, the
    # levers cannot fuse with the agent, whose arithmetic is then the same with them and without.
    def lever_side() -> tuple[Any, ...]:
        added, after = _update_levers(learner, memory, windows, step, lever_key)
        return added, after.model.own, after.lever_moments, after.gradient_norms

    untouched = zeros, learner.model.own, learner.lever_moments, learner.gradient_norms
    added, own, moments, norms = jax.lax.cond(learner.updates >= 0, lever_side, lambda: untouched)
    added = jax.lax.optimization_barrier(added)  # type: ignore[no-untyped-call]
    after = update_agent(
        learner.model, learner._replace(gradient_norms=norms), windows, added, step, agent_key
    )
    return after._replace(model=replace(after.model, own=own), lever_moments=moments)


@singledispatch
def update_agent(
    model: Model, learner: Learner, windows: Steps, added: Any, step: Array, key: Array
) -> Learner:
    """TD-MPC2's update, unless another is registered for this class of model.

    `added` is the levers' gradient on the agent's networks.
    """
    config = model.config
    model_key, policy_key = jax.random.split(key)
    params, moments = dict(model.params), dict(learner.moments)

    def descend(name: str, gradient: Any, rate: float, eps: float = 1e-8) -> None:
        total = optax.tree.add(gradient, added[name])
        params[name], moments[name] = adam(params[name], total, moments[name], rate, eps)

    def world_loss(world: dict[str, Any]) -> tuple[Array, Array]:
        rollout = roll_out(model.with_params(**world), windows, step, learner.updates, model_key)
        return model_loss(rollout, model.with_params(q=learner.target_q)), rollout.latents

    world = {name: each for name, each in params.items() if name != "policy"}
    gradient, latents = jax.grad(world_loss, has_aux=True)(world)
    gradient, norm = clip(gradient, config.gradient_clip)
    for name in world:
        scale = config.encoder_rate_scale if name == "encoder" else 1.0
        descend(name, gradient[name], config.learning_rate * scale)

    def prior_loss(policy: Any) -> tuple[Array, Array]:
        moved = model.with_params(**params | {"policy": policy})
        return policy_loss(moved, latents, learner.scale, policy_key)

    gradient, q_scale = jax.grad(prior_loss, has_aux=True)(params["policy"])
    descend("policy", clip(gradient, config.gradient_clip)[0], config.learning_rate, eps=1e-5)

    return learner.after_update(model.with_params(**params), moments, q_scale, norm)


def _update_levers(
    learner: Learner, memory: Replay, windows: Steps, step: Array, key: Array
) -> tuple[Any, Learner]:
    """The levers' summed gradient on the agent's networks, and their own parameters moved."""
    model, config = learner.model, learner.model.config
    total = optax.tree.zeros_like((model.params, _own_params(model)))
    norms, owns, moments = dict(learner.gradient_norms), {}, {}
    for lever in hooks.having(model.levers, "loss"):
        window_key, loss_key = jax.random.split(model.own_key(lever, key))
        length = hooks.count(lever, "window", model)
        batch = replay.sample(memory, length, config.batch_size, window_key) if length else windows
        gradient = _lever_gradient(lever, learner, batch, step, loss_key)
        name = hooks.name_of(lever)
        norms[name] += optax.tree.norm((gradient[0], gradient[1] | {name: None}))
        total = optax.tree.add(total, clip(gradient, config.gradient_clip)[0])
    for name, own in model.own.items():
        rate = config.learning_rate if own.learning_rate is None else own.learning_rate
        params, moments[name] = adam(own.params, total[1][name], learner.lever_moments[name], rate)
        owns[name] = own._replace(params=params)
    model = replace(model, own=owns)
    return total[0], learner._replace(model=model, lever_moments=moments, gradient_norms=norms)


def _lever_gradient(lever: Lever, learner: Learner, windows: Steps, step: Array, key: Array) -> Any:
    """On (the agent's networks, every lever's parameters)."""
    model = learner.model

    def loss(params: Any, own_params: Any) -> Array:
        own = {name: own._replace(params=own_params[name]) for name, own in model.own.items()}
        moved = replace(model, params=params, own=own)
        return hooks.scalar(lever, "loss", roll_out(moved, windows, step, learner.updates, key))

    with hooks.blame(lever, "loss"):
        return jax.grad(loss, argnums=(0, 1))(model.params, _own_params(model))


def _own_params(model: Model) -> dict[str, Any]:
    return {name: own.params for name, own in model.own.items()}


def clip(gradient: Any, limit: float) -> tuple[Any, Array]:
    norm = optax.tree.norm(gradient)
    return optax.tree.scale(jnp.minimum(1.0, limit / (norm + 1e-6)), gradient), norm


def adam(params: Any, gradient: Any, moments: Any, rate: Any, eps: float = 1e-8) -> tuple[Any, Any]:
    direction, moments = optax.scale_by_adam(eps=eps).update(gradient, moments)
    return optax.tree.add_scale(params, -rate, direction), moments
