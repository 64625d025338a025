"""The token model's objectives: prediction on real windows, and behaviour on imagined ones."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from worldmodels import twohot
from worldmodels.lever import Rollout
from worldmodels.losses import roll_out
from worldmodels.model import join
from worldmodels.replay import Steps
from worldmodels.tokens.model import TokenModel
from worldmodels.transformer import Memo


class Seen(NamedTuple):
    """Real windows as the model saw them, for imagination to start from."""

    states: Array  # [batch, token, 2·width]
    memos: list[Memo]


class Dream(NamedTuple):
    """[step, start, ...]"""

    states: Array  # one more than the steps
    rewards: Array
    discounts: Array  # zero past a predicted termination
    entropies: Array


def world_loss(model: TokenModel, windows: Steps) -> tuple[Array, Seen]:
    config, steps = model.config, Steps(*(each.swapaxes(0, 1) for each in windows))
    embedded = model.encode(jnp.concatenate([steps.observation[:, :1], steps.next_observation], 1))
    embeddings, following = embedded[:, :-1], jax.lax.stop_gradient(embedded[:, 1:])
    mixed = model.mix(embeddings, steps.action)
    predicted = model.predict(embeddings, mixed.outputs)

    def error(prediction: Array, target: Array) -> Array:
        return jnp.mean((prediction - target) ** 2)

    loss = (
        config.consistency_weight * error(predicted.embedding, following)
        + config.observation_weight
        * error(predicted.observation, twohot.symlog(steps.next_observation))
        + config.reward_weight * error(predicted.reward, twohot.symlog(steps.reward))
    )
    if model.spaces.terminates:
        ending = optax.sigmoid_binary_cross_entropy(predicted.termination_logit, steps.terminated)
        loss += config.termination_weight * ending.mean()
    return loss, Seen(model.states(embeddings, mixed.outputs), mixed.memos)


def imagine(model: TokenModel, seen: Seen, key: Array) -> Dream:
    """Follow the actor from random places in each window, with what came before as context."""
    config, (place_key, noise_key) = model.config, jax.random.split(key)
    window = jnp.repeat(jnp.arange(len(seen.states)), config.imagined_starts)
    places = config.horizon - config.imagined_steps + 1
    first = jax.random.randint(place_key, window.shape, 0, places)
    shape = config.imagined_steps, len(window), model.spaces.action_size

    def advance(carry: Any, noise: Array) -> tuple[Any, Dream]:
        state, memos, position = carry
        embedding = state[:, : config.latent_size]
        action, entropy = model.policy(jax.lax.stop_gradient(state), noise)
        output, memos = model.extend(memos, position, embedding, action)
        predicted = model.predict(embedding, output)
        goes_on = jax.nn.sigmoid(-predicted.termination_logit)
        discount = config.discount * (
            goes_on if model.spaces.terminates else jnp.ones_like(goes_on)
        )
        state = join(predicted.embedding, output)
        step = Dream(state, twohot.symexp(predicted.reward), discount, entropy)
        return (state, memos, position + 1), step

    start = seen.states[window, first], jax.tree.map(lambda it: it[window], seen.memos), first
    _, dream = jax.lax.scan(advance, start, jax.random.normal(noise_key, shape))
    return dream._replace(states=jnp.concatenate([start[0][None], dream.states]))


def lambda_returns(rewards: Array, discounts: Array, next_values: Array, mix: float) -> Array:
    """G_t = r_t + γ_t·((1 − λ)·V_{t+1} + λ·G_{t+1}), ending in the last value."""

    def back(later: Array, step: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        reward, discount, value = step
        total = reward + discount * ((1 - mix) * value + mix * later)
        return total, total

    return jax.lax.scan(back, next_values[-1], (rewards, discounts, next_values), reverse=True)[1]


def behaviour_loss(
    model: TokenModel, slow_critic: Any, seen: Seen, scale: Array, key: Array
) -> tuple[Array, Array]:
    """The actor's loss plus the critic's, which share no gradient, and the moved scale of returns.

    The actor's gradient passes through the dynamics (Hafner et al. 2020).
    """
    config, dream = model.config, imagine(model, seen, key)
    values = model.with_params(q=slow_critic).value(dream.states[1:])
    returns = lambda_returns(dream.rewards, dream.discounts, values, config.return_lambda)
    fixed, targets = jax.lax.stop_gradient((dream, returns))
    reached = jnp.cumprod(jnp.concatenate([jnp.ones_like(targets[:1]), fixed.discounts[:-1]]), 0)
    low, high = jnp.percentile(targets[0], jnp.array([5.0, 95.0]))
    scale += config.target_rate * (jnp.maximum(high - low, 1.0) - scale)
    actor = -returns / scale - config.entropy_weight * dream.entropies
    critic = model.cross_entropy(model.value_logits(fixed.states[:-1]), targets)
    return jnp.mean(reached * (actor + critic)), scale


@roll_out.register
def _roll_out(model: TokenModel, windows: Steps, step: Array, update: Array, key: Array) -> Rollout:
    """For levers: latents are embeddings, each predicted from the predictions before it."""
    config = model.config
    observations = jnp.concatenate([windows.observation[:1], windows.next_observation])
    encoded = model.encode(observations)
    blank = jnp.zeros((encoded.shape[1], config.horizon, config.latent_size))

    def advance(carry: Any, action: Array) -> tuple[Any, Array]:
        embedding, memos, position = carry
        output, memos = model.extend(memos, position, embedding, action)
        embedding = model.predict(embedding, output).embedding
        return (embedding, memos, position + 1), embedding

    start = encoded[0], [Memo(blank, blank)] * config.layers, jnp.zeros(len(blank), jnp.int32)
    latents = jnp.concatenate([encoded[:1], jax.lax.scan(advance, start, windows.action)[1]])
    actions, rewards, ended = windows.action, windows.reward, windows.terminated
    return Rollout(
        model, observations, actions, rewards, ended, encoded, latents, step, update, key
    )
