"""The token world model.

Token t joins the embedding e_t of an observation to the action a_t. Its output h_t predicts what
follows. The actor must choose a_t before that token exists, so it reads the state [e_t, h_{t−1}].
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from worldmodels import twohot
from worldmodels.model import Model, apply, join
from worldmodels.networks import Head, Trunk
from worldmodels.tokens.config import TokenConfig
from worldmodels.transformer import Block, Memo, dense

_LEAST_DEVIATION = 0.1  # of the actor, whose noise is all that explores


class Mixed(NamedTuple):
    outputs: Array  # [batch, token, width]
    memos: list[Memo]  # by layer
    attention: Array  # [layer, batch, token, token]


class Prediction(NamedTuple):
    """What follows a token. The observation and the reward are in symlog."""

    embedding: Array
    observation: Array
    reward: Array
    termination_logit: Array


class _Embedding(nn.Module):
    trunk: nn.Module
    size: int

    @nn.compact
    def __call__(self, observation: Array) -> Array:
        return _standardised(dense(self.size, self.trunk(twohot.symlog(observation))))


class _Transformer(nn.Module):
    tokens: int
    width: int
    layers: int
    heads: int
    feed_forward: int

    @nn.compact
    def __call__(
        self, inputs: Array, earlier: list[Memo] | None = None, position: Array | None = None
    ) -> Mixed:
        """A whole window, or one more token of each at `position` [batch]."""
        places = jnp.arange(self.tokens)
        here = places if position is None else position[:, None]
        learned = self.param("positions", nn.initializers.normal(0.02), (self.tokens, self.width))
        x, memos, attention = dense(self.width, inputs) + learned[here], [], []
        for layer in range(self.layers):
            memo = earlier[layer] if earlier else None
            block = Block(self.heads, self.feed_forward)
            x, after, weights = block(x, places <= here[..., None], memo, places == here)
            memos.append(after)
            attention.append(weights)
        return Mixed(nn.LayerNorm()(x), memos, jnp.stack(attention))


def _standardised(x: Array) -> Array:
    """With no learned scale, so that embeddings cannot shrink to become predictable."""
    return jax.nn.standardize(x, epsilon=1e-5)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class TokenModel(Model):
    """`encode` gives embeddings. `policy` and `value` read states: see `states`."""

    config: TokenConfig

    def encode(self, observation: Array) -> Array:
        return apply(self._embedding(), self.params["encoder"], observation)

    def mix(self, embeddings: Array, actions: Array) -> Mixed:
        """On whole windows: [batch, horizon, ...]."""
        return self._transform(join(embeddings, actions))

    def extend(
        self, memos: list[Memo], position: Array, embedding: Array, action: Array
    ) -> tuple[Array, list[Memo]]:
        """The output of one more token, which sees only what lies before `position` [batch]."""
        mixed = self._transform(join(embedding, action)[:, None], memos, position)
        return mixed.outputs[:, 0], mixed.memos

    def predict(self, embedding: Array, output: Array) -> Prediction:
        heads = apply(self._predictor(), self.params["predictor"], output)
        change, observation = jnp.split(heads[..., :-2], [self.config.latent_size], axis=-1)
        following = _standardised(embedding + change)
        return Prediction(following, observation, heads[..., -2], heads[..., -1])

    @staticmethod
    def states(embeddings: Array, outputs: Array) -> Array:
        """[batch, token, 2·width]. No output precedes a window's first embedding."""
        return join(embeddings, jnp.pad(outputs[:, :-1], ((0, 0), (1, 0), (0, 0))))

    def policy(self, latent: Array, noise: Array | None = None) -> tuple[Array, Array]:
        """The action for standard normal `noise` (the mean if None), and the noise's entropy."""
        output = apply(self._actor(), self.params["policy"], self._whole(latent))
        mean, spread = jnp.split(output, 2, axis=-1)
        deviation = _LEAST_DEVIATION + (1 - _LEAST_DEVIATION) * jax.nn.sigmoid(spread + 2)
        entropy = jnp.sum(jnp.log(deviation) + 0.5 * jnp.log(2 * jnp.pi * jnp.e), axis=-1)
        # Past about 2 the action saturates, and no gradient or noise could bring it back.
        mean = 2 * jnp.tanh(mean / 2)
        return jnp.tanh(mean if noise is None else mean + deviation * noise), entropy

    def value_logits(self, state: Array) -> Array:
        return apply(self._critic(), self.params["q"], self._whole(state))

    def value(self, latent: Array) -> Array:
        return self.decode(self.value_logits(latent))

    def fresh_parameters(self, keys: Array) -> dict[str, Any]:
        size, tokens = self.config.latent_size, self.config.horizon
        window = jnp.zeros((1, tokens, size + self.spaces.action_size))
        return {
            "encoder": self._embedding().init(keys[0], jnp.zeros(self.spaces.observation_size)),
            "dynamics": self._transformer().init(keys[1], window),
            "predictor": self._predictor().init(keys[2], jnp.zeros(size)),
            "q": self._critic().init(keys[3], jnp.zeros(2 * size)),
            "policy": self._actor().init(keys[4], jnp.zeros(2 * size)),
        }

    def _needs_context(self, *arguments: Any, **options: Any) -> NoReturn:
        raise NotImplementedError(
            "TokenTransformer predicts from a window, so it has no one-step dynamics, reward or Q. "
            "Use rollout.latents, or model.mix and model.predict"
        )

    next = reward_logits = q_logits = termination_logit = dynamics_network = _needs_context

    def _whole(self, state: Array) -> Array:
        if state.shape[-1] != 2 * self.config.latent_size:
            raise ValueError(
                "TokenTransformer's actor and critic read model.states, not embeddings"
            )
        return state

    def _transform(self, *arguments: Any) -> Mixed:
        mixed: Any = self._transformer().apply(self.params["dynamics"], *arguments)
        return Mixed(*mixed)

    def _embedding(self) -> nn.Module:
        return _Embedding(self.trunk((self.config.encoder_width,)), self.config.latent_size)

    def _transformer(self) -> nn.Module:
        it = self.config
        return _Transformer(it.horizon, it.latent_size, it.layers, it.heads, it.feed_forward)

    def _predictor(self) -> nn.Module:
        size = self.config.latent_size + self.spaces.observation_size + 2
        return nn.Dense(size, kernel_init=nn.initializers.zeros)

    def _actor(self) -> nn.Module:
        return Head(Trunk((self.config.width,) * 2), 2 * self.spaces.action_size)

    def _critic(self) -> nn.Module:
        return Head(Trunk((self.config.width,) * 2), self.config.bins, True)
