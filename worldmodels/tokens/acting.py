"""The actor as a planner, whose memory is the episode's latest tokens."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from worldmodels.lever import Planner
from worldmodels.model import join
from worldmodels.planner import own_planner
from worldmodels.tokens.model import TokenModel


class Context(NamedTuple):
    """A window, oldest first. Attention is causal, so its unfilled end changes nothing."""

    embeddings: Array  # [horizon, width]
    actions: Array  # [horizon, action]
    filled: Array

    @classmethod
    def empty(cls, model: TokenModel) -> "Context":
        sizes = model.config.latent_size, model.spaces.action_size
        embeddings, actions = (jnp.zeros((model.config.horizon, size)) for size in sizes)
        return cls(embeddings, actions, jnp.zeros((), jnp.int32))

    def add(self, embedding: Array, action: Array) -> "Context":
        # The last place is the next token's: the actor never trains on a whole window before it.
        room = len(self.actions) - 1

        def appended(window: Array, newest: Array) -> Array:
            window = jnp.where(self.filled == room, jnp.roll(window, -1, axis=0), window)
            return window.at[jnp.minimum(self.filled, room - 1)].set(newest)

        filled = jnp.minimum(self.filled + 1, room)
        return Context(appended(self.embeddings, embedding), appended(self.actions, action), filled)

    def state(self, model: TokenModel, embedding: Array) -> Array:
        # Positions are learned, so once the window slides no earlier key or value can be reused.
        outputs = model.mix(self.embeddings[None], self.actions[None]).outputs[0]
        return join(embedding, jnp.where(self.filled > 0, outputs[self.filled - 1], 0.0))


@own_planner.register
def actor(model: TokenModel) -> Planner:
    def act(embedding: Array, context: Context, key: Array, explore: bool) -> tuple[Array, Context]:
        noise = jax.random.normal(key, (model.spaces.action_size,)) if explore else None
        action, _ = model.policy(context.state(model, embedding), noise)
        return action, context.add(embedding, action)

    return Planner(f"actor, context {model.config.horizon}", Context.empty(model), act)
