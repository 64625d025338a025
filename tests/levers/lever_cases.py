"""Small models and rollouts whose every number is chosen by hand."""

from dataclasses import replace

import jax
import jax.numpy as jnp

from worldmodels import Model, Rollout, Trained, hooks
from worldmodels.model import Spaces
from worldmodels.profiles import DEBUG

KEY = jax.random.PRNGKey(0)


class ByHand(Model):
    """Encodes nothing, adds the action to the latent, and values a latent at its sum."""

    def encode(self, observation):
        return observation

    def next(self, latent, action):
        return latent + action

    def value(self, latent):
        return latent.sum(axis=-1)


def by_hand(*levers, size=2, budget=1000, **config):
    """With each lever's own parameters and state as it starts them."""
    config = replace(DEBUG.config, **{"latent_size": size, "discount": 0.5} | config)
    model = ByHand(config, levers, Spaces(size, 1), budget)
    return replace(model, own={hooks.name_of(it): it.init(model, KEY) for it in levers})


jax.tree_util.register_dataclass(ByHand)


def with_params(model, lever, params):
    own = model[lever]._replace(params=jax.tree.map(jnp.asarray, params))
    return replace(model, own=model.own | {hooks.name_of(lever): own})


def rollout_of(model, states, **parts):
    """`states` is [time, batch, size]: the observations, and unless given, both kinds of latent."""
    states = jnp.array(states, float)
    nothing = jnp.zeros(states[1:].shape[:2])
    usual = dict.fromkeys(("observations", "encoded", "latents"), states)
    usual |= {"actions": nothing[..., None], "rewards": nothing, "terminated": nothing}
    usual |= {"step": model.budget, "update": 0, "key": KEY}
    return Rollout(model, **usual | {name: jnp.asarray(it) for name, it in parts.items()})


def trained_on(rollout, held_out=None):
    return Trained(rollout.model, None, rollout, held_out or rollout, None)
