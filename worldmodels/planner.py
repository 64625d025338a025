"""MPPI: planning in the latent space."""

from collections.abc import Callable
from functools import singledispatch
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from worldmodels import hooks
from worldmodels.layers import WIDE
from worldmodels.lever import Lever, Planner
from worldmodels.model import Model

Score = Callable[[Array, Array, Array], Array]
"""(latents [candidate, latent], actions [horizon, candidate, action], key) -> [candidate]"""

Move = Callable[[Array, Array, Array], tuple[Array, Array, Array | float]]
"""(moves so far, latents, actions) -> (the reward on the way, the latents reached, the discount)"""


def imagine(model: Model, move: Move, latent: Array, actions: Array) -> tuple[Array, Array, Array]:
    """Make a move for each of `actions` [move, ..., candidate, action].

    Gives each candidate's last latent, its discounted rewards, and the weight of what follows.
    """

    def advance(carry: tuple[Array, Array, Array], due: tuple[Array, Array]) -> tuple[Any, None]:
        (latent, total, weight), (made, action) = carry, due
        reward, latent, discount = move(made, latent, action)
        return (latent, total + weight * reward, weight * discount * model.goes_on(latent)), None

    candidates, made = actions.shape[-2], jnp.arange(len(actions))
    carry = (latent, jnp.zeros(candidates), jnp.ones(candidates))
    if len(latent) < candidates:  # one latent for all, which the first move tells apart
        carry, made, actions = advance(carry, (made[0], actions[0]))[0], made[1:], actions[1:]
    return jax.lax.scan(advance, carry, (made, actions))[0]


def estimate_return(model: Model, latent: Array, actions: Array, key: Array) -> Array:
    """The discounted rewards along each candidate, plus the value where it ends."""

    def move(_: Array, latent: Array, action: Array) -> tuple[Array, Array, float]:
        return model.reward(latent, action), model.next(latent, action), model.config.discount

    latent, total, weight = imagine(model, move, latent, actions)
    policy_key, heads_key = jax.random.split(key)
    action, _ = model.sample_policy(latent, policy_key)
    return total + weight * model.two_heads(heads_key).q(latent, action).mean(axis=0)


def fit_elites(model: Model, actions: Array, scores: Array) -> tuple[Array, Array, Array, Array]:
    """The weighted mean and deviation of the best candidates, their actions and log weights."""
    config = model.config
    # A few NaN scores count as 0, as in the official code. If all are, the run has diverged.
    scores = jnp.where(jnp.isnan(scores).all(), scores, jnp.nan_to_num(scores))
    best, index = jax.lax.top_k(scores, config.elites)
    elites = actions[:, index]
    log_weights = jax.nn.log_softmax(config.temperature * best)
    weights = jnp.exp(log_weights)[:, None]
    mean = jnp.sum(weights * elites, axis=1)
    deviation = jnp.sqrt(jnp.sum(weights * (elites - mean[:, None]) ** 2, axis=1))
    deviation = jnp.clip(deviation, config.min_deviation, config.max_deviation)
    return mean, deviation, elites, log_weights


def mppi(model: Model, score: Score, horizon: int, policy_rollouts: int, name: str) -> Planner:
    """Optimise `horizon` actions against `score`, execute the first, and keep the rest."""
    config, action_size = model.config, model.spaces.action_size
    iterations = config.iterations + 2 * (action_size >= 20)

    def follow_policy(latent: Array, noise: Array) -> tuple[Array, Array]:
        action, _ = model.policy(latent, noise)
        return model.next(latent, action), action

    def act(latent: Array, previous: Array, key: Array, explore: bool) -> tuple[Array, Array]:
        keys = jax.random.split(key, 3 + iterations)
        noise = jax.random.normal(keys[0], (iterations, horizon, config.samples, action_size))
        latents = jnp.broadcast_to(latent, (config.samples, len(latent)))
        proposals = noise[0, :, :policy_rollouts]
        if policy_rollouts:
            _, proposals = jax.lax.scan(follow_policy, latents[:policy_rollouts], proposals)

        def iterate(fit: Any, draws: tuple[Array, Array]) -> tuple[Any, None]:
            (mean, deviation, *_), (noise, key) = fit, draws
            sampled = mean[:, None] + deviation[:, None] * noise[:, policy_rollouts:]
            actions = jnp.concatenate([proposals, jnp.clip(sampled, -1, 1)], axis=1)
            return fit_elites(model, actions, score(latents, actions, key)), None

        start = (
            jnp.concatenate([previous[1:], jnp.zeros((1, action_size))]),
            jnp.full((horizon, action_size), config.max_deviation, jnp.float32),
            jnp.zeros((horizon, config.elites, action_size)),
            jnp.zeros(config.elites),
        )
        (mean, deviation, elites, log_weights), _ = jax.lax.scan(iterate, start, (noise, keys[3:]))
        action = elites[0, jax.random.categorical(keys[1], log_weights)]
        if explore:
            action += deviation[0] * jax.random.normal(keys[2], (action_size,))
        return jnp.where(jnp.isnan(mean[0]), jnp.nan, jnp.clip(action, -1, 1)), mean

    return Planner(name, jnp.zeros((horizon, action_size)), act)


def random_planner(model: Model) -> Planner:
    """Uniform actions, as in the random start."""
    shape = (model.spaces.action_size,)

    def act(latent: Array, memory: Any, key: Array, explore: bool) -> tuple[Array, Any]:
        return jax.random.uniform(key, shape, minval=-1, maxval=1), memory

    return Planner("random", (), act)


@singledispatch
def own_planner(model: Model) -> Planner:
    """TD-MPC2's, unless another is registered for this class of model."""
    config = model.config
    # All candidates start from one latent, which the plain networks can multiply just once.
    shared = type(model) is Model and config.latent_size >= WIDE

    def score(latents: Array, actions: Array, key: Array) -> Array:
        return estimate_return(model, latents[:1] if shared else latents, actions, key)

    name = f"MPPI, horizon {config.horizon}"
    return mppi(model, score, config.horizon, config.policy_rollouts, name)


def planner_of(model: Model) -> Planner:
    """The agent's planner, as the model's levers leave it."""
    planner = own_planner(model)
    for lever in hooks.having(model.levers, "planner"):
        planner = _checked(
            model, lever, hooks.call(lever, "planner", model, planner, returns=Planner)
        )
    return planner


def _checked(model: Model, lever: Lever, planner: Planner) -> Planner:
    size = model.spaces.action_size
    wanted = f"a planner whose act gives (an action of shape [{size}], memory shaped as before)"

    def act(latent: Array, memory: Any, key: Array, explore: bool) -> tuple[Array, Any]:
        with hooks.blame(lever, "planner"):
            result = planner.act(latent, memory, key, explore)
        action, memory = hooks.conform(lever, "planner", result, (jnp.zeros(size), memory), wanted)
        return jnp.clip(action, -1, 1), memory

    return planner._replace(act=act)
