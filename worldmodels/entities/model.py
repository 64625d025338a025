"""The entity-graph world model: TD-MPC2 on one SimNorm token for each entity."""

from dataclasses import dataclass
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from worldmodels.entities.config import EntityConfig
from worldmodels.entities.layout import FEATURES, STATE
from worldmodels.model import Model, apply, join
from worldmodels.networks import LatentNetwork, simnorm
from worldmodels.transformer import Block, dense


class _Encoder(nn.Module):
    """No parameter belongs to a slot, so it serves any order and any count."""

    size: int
    group: int
    layers: int
    heads: int
    feed_forward: int

    @nn.compact
    def __call__(self, observations: Array) -> Array:
        entities = observations.reshape(len(observations), -1, FEATURES)
        present = jnp.any(entities[..., STATE:] != 0, axis=-1)
        x = dense(self.size, entities)
        for _ in range(self.layers):
            x, *_ = Block(self.heads, self.feed_forward)(x, present[:, None])
        tokens = simnorm(nn.LayerNorm()(x), self.group)
        return jnp.where(present[..., None], tokens, 0.0).reshape(len(observations), -1)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class EntityModel(Model):
    """A latent is its tokens end to end, with zeros for absent entities."""

    config: EntityConfig

    def tokens(self, latent: Array) -> Array:
        """[..., entity, token]"""
        return latent.reshape(*latent.shape[:-1], -1, self.config.token_size)

    def present(self, latent: Array) -> Array:
        """[..., entity]. Each SimNorm group of a real token sums to one."""
        return self.tokens(latent).sum(axis=-1) > 0.5

    def pool(self, latent: Array) -> Array:
        """The mean token, which is all that reward, Q and the policy read."""
        return self.tokens(latent).sum(axis=-2) / self.present(latent).sum(axis=-1, keepdims=True)

    def graph(self, latent: Array) -> Array:
        """[..., entity, entity]: the cosine between tokens, differentiable and never negative.

        The diagonal and absent entities have no edges.
        """
        tokens = self.tokens(latent)
        squares = jnp.where(self.present(latent), jnp.sum(tokens**2, axis=-1), 1.0)
        units = tokens * jax.lax.rsqrt(squares)[..., None]
        return units @ units.mT * (1 - jnp.eye(tokens.shape[-2]))

    @property
    def heads(self) -> Model:
        """The plain model whose latent is the mean token. It shares these parameters."""
        config = self.config.flat(self.config.encoder_width)
        return Model(config, (), self.spaces, self.budget, self.params)

    def encode(self, observation: Array) -> Array:
        return apply(self._mixer(), self.params["encoder"], observation)

    def next(self, latent: Array, action: Array) -> Array:
        tokens, shared = self.tokens(latent), join(self.pool(latent), action)[..., None, :]
        inputs = join(tokens, jnp.broadcast_to(shared, (*tokens.shape[:-1], shared.shape[-1])))
        moved = apply(self._mover(), self.params["dynamics"], inputs)
        return jnp.where(self.present(latent)[..., None], moved, 0.0).reshape(latent.shape)

    def reward_logits(self, latent: Array, action: Array) -> Array:
        return self.heads.reward_logits(self.pool(latent), action)

    def q_logits(self, latent: Array, action: Array, dropout_key: Array | None = None) -> Array:
        return self.heads.q_logits(self.pool(latent), action, dropout_key)

    def termination_logit(self, latent: Array) -> Array:
        return self.heads.termination_logit(self.pool(latent))

    def policy(self, latent: Array, noise: Array | None = None) -> tuple[Array, Array]:
        return self.heads.policy(self.pool(latent), noise)

    def dynamics_network(self) -> nn.Module:
        raise NotImplementedError(
            "EntityGraph has no network from one whole latent to another, as it would tie "
            "parameters to slots. Build one on model.tokens"
        )

    def fresh_parameters(self, keys: Array) -> dict[str, Any]:
        pair = jnp.zeros(2 * self.config.token_size + self.spaces.action_size)
        return self.heads.fresh_parameters(keys) | {
            "encoder": self._mixer().init(keys[0], jnp.zeros((1, FEATURES))),
            "dynamics": self._mover().init(keys[1], pair),
        }

    def _mixer(self) -> nn.Module:
        it = self.config
        return _Encoder(it.token_size, it.simnorm_group, it.layers, it.heads, it.encoder_width)

    def _mover(self) -> nn.Module:
        it = self.config
        return LatentNetwork(self.trunk((it.width,) * 2), it.token_size, it.simnorm_group)
