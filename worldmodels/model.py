"""The world model: networks bound to parameters. This is what a lever's hooks compute with."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from worldmodels import hooks, twohot
from worldmodels.config import Config
from worldmodels.layers import Inputs
from worldmodels.lever import Lever, Own
from worldmodels.networks import Head, LatentNetwork, Trunk

L = TypeVar("L", bound=Lever)


class Spaces(NamedTuple):
    observation_size: int
    action_size: int
    terminates: bool = False


def join(latent: Array, action: Array) -> Array:
    return jnp.concatenate([latent, action], axis=-1)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Model:
    """Methods take any leading batch axes. Gradients reach every parameter unless `frozen`."""

    config: Config
    levers: tuple[Lever, ...]
    spaces: Spaces = field(metadata={"static": True})
    budget: int = field(default=0, metadata={"static": True})  # the run's environment steps
    params: dict[str, Any] = field(default_factory=dict)  # by network
    own: dict[str, Own] = field(default_factory=dict)  # by lever

    def encode(self, observation: Array) -> Array:
        return apply(self._encoder(), self.params["encoder"], observation)

    def next(self, latent: Array, action: Array) -> Array:
        return apply(self.dynamics_network(), self.params["dynamics"], (latent, action))

    def reward_logits(self, latent: Array, action: Array) -> Array:
        return apply(self.reward_network(), self.params["reward"], (latent, action))

    def reward(self, latent: Array, action: Array) -> Array:
        return self.decode(self.reward_logits(latent, action))

    def termination_logit(self, latent: Array) -> Array:
        """Only on tasks that terminate: `spaces.terminates`."""
        return apply(self._head(1), self.params["termination"], latent)[..., 0]

    def goes_on(self, latent: Array) -> Array | bool:
        """False where the episode has more likely than not terminated."""
        return self.termination_logit(latent) <= 0 if self.spaces.terminates else True

    def q_logits(self, latent: Array, action: Array, dropout_key: Array | None = None) -> Array:
        """[head, ..., bins]"""
        heads = len(jax.tree.leaves(self.params["q"])[0])
        dropout = dropout_key is not None and self.config.q_dropout > 0
        keys = jax.random.split(dropout_key, heads) if dropout else None  # type: ignore[arg-type]
        # A copy for each head costs less than transposing one product that serves them all.
        inputs = tuple(jnp.broadcast_to(it, (heads, *it.shape)) for it in (latent, action))
        return jax.vmap(partial(apply, self._q_network()))(self.params["q"], inputs, keys)

    def q(self, latent: Array, action: Array, dropout_key: Array | None = None) -> Array:
        """[head, ...]"""
        return self.decode(self.q_logits(latent, action, dropout_key))

    def policy(self, latent: Array, noise: Array | None = None) -> tuple[Array, Array]:
        """The action for standard normal `noise` (the mean if None), and its entropy term."""
        output = apply(self._head(2 * self.spaces.action_size), self.params["policy"], latent)
        mean, spread = jnp.split(output, 2, axis=-1)
        log_deviation = -10 + 6 * (jnp.tanh(spread) + 1)
        noise = jnp.zeros_like(mean) if noise is None else noise
        log_probability = jnp.sum(-0.5 * (noise**2 + jnp.log(2 * jnp.pi)) - log_deviation, axis=-1)
        action = jnp.tanh(mean + noise * jnp.exp(log_deviation))
        return action, -log_probability * self.spaces.action_size

    def sample_policy(self, latent: Array, key: Array) -> tuple[Array, Array]:
        shape = (*latent.shape[:-1], self.spaces.action_size)
        return self.policy(latent, jax.random.normal(key, shape))

    def value(self, latent: Array) -> Array:
        """V(z): the mean of the Q heads at the policy's mean action."""
        return self.q(latent, self.policy(latent)[0]).mean(axis=0)

    def decode(self, logits: Array) -> Array:
        return twohot.decode(logits, self.config.bin_limit)

    def cross_entropy(self, logits: Array, target: Array) -> Array:
        return twohot.cross_entropy(logits, target, self.config.bin_limit)

    def frozen(self) -> Model:
        """The same model, passing gradients to its inputs but not to its parameters."""
        params, own = jax.lax.stop_gradient((self.params, self.own))
        return replace(self, params=params, own=own)

    def all_parameters(self) -> list[Array]:
        """The agent's and its levers'."""
        return jax.tree.leaves((self.params, [own.params for own in self.own.values()]))

    def with_params(self, **networks: Any) -> Self:
        return replace(self, params={**self.params, **networks})

    def with_state(self, lever: Lever, state: Any) -> Model:
        own = self[lever]._replace(state=state)
        return replace(self, own={**self.own, hooks.name_of(lever): own})

    def two_heads(self, key: Array) -> Model:
        """The model with two Q heads drawn at random, so that only those are computed."""
        heads = self.config.q_heads
        if heads <= 2:
            return self
        first, offset = jax.random.randint(key, (2,), jnp.array([0, 1]), heads)
        pair = jnp.stack([first, (first + offset) % heads])
        return self.with_params(q=jax.tree.map(lambda leaf: leaf[pair], self.params["q"]))

    def lever(self, kind: type[L]) -> L:
        """This arm's lever of that class, or else of a subclass."""
        exact = [lever for lever in self.levers if type(lever) is kind]
        for lever in (*exact, *self.levers):
            if isinstance(lever, kind):
                return lever
        raise hooks.MissingLeverError(f"this arm has no {kind.__name__}")

    def __getitem__(self, lever: Lever | type[Lever]) -> Own:
        found = self.lever(lever if isinstance(lever, type) else type(lever))
        return self.own[hooks.name_of(found)]

    def own_key(self, lever: Lever, key: Array) -> Array:
        return hooks.own_key(lever, self.levers, key)

    def window(self, lever: Lever) -> int:
        """The actions in each window of that lever's rollouts."""
        return hooks.count(lever, "window", self) or self.config.horizon

    def dynamics_network(self) -> nn.Module:
        """A network shaped like the dynamics, for a lever's own heads."""
        return self._latent_network((self.config.width,) * 2)

    def reward_network(self) -> nn.Module:
        """A two-hot network shaped like the reward head, for a lever's own heads."""
        return self._head(self.config.bins, starts_at_zero=True)

    def initialised(self, key: Array) -> Model:
        """The model with fresh parameters, its levers' included."""
        keys = jax.random.split(key, 7)
        model = replace(self, params=self.fresh_parameters(keys[:6]), own={})
        for lever in self.levers:
            own = hooks.call(lever, "init", model, self.own_key(lever, keys[6]), returns=Own)
            with hooks.blame(lever, "init"):
                own = jax.tree.map(lambda leaf: jnp.array(leaf, jnp.result_type(leaf)), own)
            model = replace(model, own={**model.own, hooks.name_of(lever): own})
        return model

    def fresh_parameters(self, keys: Array) -> dict[str, Any]:
        """By network, from six keys. The one named "q" gets a slow copy."""
        observation, latent = jnp.zeros(self.spaces[0]), jnp.zeros(self.config.latent_size)
        pair = join(latent, jnp.zeros(self.spaces.action_size))
        q_keys = jax.random.split(keys[3], self.config.q_heads)
        params = {
            "encoder": self._encoder().init(keys[0], observation),
            "dynamics": self.dynamics_network().init(keys[1], pair),
            "reward": self.reward_network().init(keys[2], pair),
            "q": jax.vmap(lambda head: self._q_network().init(head, pair))(q_keys),
            "policy": self._head(2 * self.spaces.action_size).init(keys[4], latent),
        }
        if self.spaces.terminates:
            params["termination"] = self._head(1).init(keys[5], latent)
        return params

    def _encoder(self) -> nn.Module:
        return self._latent_network((self.config.encoder_width,))

    def trunk(self, widths: tuple[int, ...]) -> nn.Module:
        """Hidden layers of these widths, as the levers leave them."""
        trunk: nn.Module = Trunk(widths)
        for lever in hooks.having(self.levers, "trunk"):
            trunk = hooks.call(lever, "trunk", trunk, returns=nn.Module)
        return trunk

    def _latent_network(self, widths: tuple[int, ...]) -> nn.Module:
        return LatentNetwork(self.trunk(widths), self.config.latent_size, self.config.simnorm_group)

    def _q_network(self) -> nn.Module:
        return self._head(self.config.bins, starts_at_zero=True, dropout=self.config.q_dropout)

    def _head(self, size: int, starts_at_zero: bool = False, dropout: float = 0.0) -> nn.Module:
        return Head(Trunk((self.config.width,) * 2, dropout), size, starts_at_zero)


def apply(network: nn.Module, params: Any, inputs: Inputs, *arguments: Any) -> Array:
    """`network.apply`, with the batch axes merged into one, which XLA multiplies faster."""
    batch = jnp.broadcast_shapes(*(part.shape[:-1] for part in jax.tree.leaves(inputs)))

    def rows(part: Array) -> Array:
        size = part.shape[-1]
        whole = part if part.size == size else jnp.broadcast_to(part, (*batch, size))
        return whole.reshape(-1, size)

    output: Any = network.apply(params, jax.tree.map(rows, inputs), *arguments)
    merged: Array = output.reshape(*batch, output.shape[-1])
    return merged
