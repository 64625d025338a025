"""Jumps gated by the boundaries of the latent's communities.

Each refit builds the probes' transition graph: 128 k-means nodes, the strongest 20% of the edges
and the partition of least structural entropy. u is the share of the nearest node's edge weight
that leaves its community.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from levers._gated_jumps import Gate, GatedJumps
from levers._graphs import NODES, boundary_scores, transition_graph
from levers._measures import generator
from levers.jumpy import Jumpy
from worldmodels import Model, Own, Rollout, Trained, diagnostic


@dataclass(frozen=True)
class JumpLength(GatedJumps):
    """Jumps err where they leave a community, so a plan should stop trusting them there."""

    def init(self, model: Model, key: jax.Array) -> Own:
        nodes = jnp.zeros((NODES, model.config.latent_size))
        return Own(state=Gate(own=(nodes, jnp.zeros(NODES))))

    def doubt(self, model: Model, latent: jax.Array, actions: jax.Array) -> jax.Array:
        nodes, boundary = model[self].state.own
        closeness = latent @ nodes.T - jnp.sum(nodes**2, axis=-1) / 2
        return jnp.asarray(boundary[closeness.argmax(axis=-1)])

    def refit(self, rollout: Rollout) -> Gate:
        random, encoded = generator(rollout.key), np.asarray(rollout.encoded)
        nodes, graph = transition_graph(encoded[0], encoded[-1], random)
        own = jnp.asarray(nodes), jnp.asarray(boundary_scores(graph, random))
        model = rollout.model.with_state(self, Gate(own=own))
        return super().refit(rollout._replace(model=model))

    @diagnostic
    def boundary_error_ratio(self, trained: Trained) -> float:
        """The held-out jump error of the top third by u, over the bottom third's."""
        rollout = trained.held_out
        doubts, errors = self.doubts(rollout), trained.model.lever(Jumpy).errors(rollout)
        # Many states tie at 0, and their order in time must not rank them.
        order = np.lexsort((generator(rollout.key).random(len(doubts)), doubts))
        low, _, high = np.array_split(np.asarray(errors)[order], 3)
        return float(high.mean() / low.mean())
