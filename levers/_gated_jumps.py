"""A jump planner that falls back on the value where a score u distrusts the next jump.

    c_i = sigmoid((τ − u_i)/s),  c_0 = 1
    G_N = V(z_N),   G_i = c_i·(R_k + γ^k·G_{i+1}) + (1 − c_i)·V(z_i)

τ is u's 80th percentile on replay or, if that ties with the least, the median of the rest. s is a
quarter of u's deviation. Until the first refit every c is 1, which is the jumpy planner. It needs
`Jumpy` before it.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from levers._measures import spearman
from levers._scale import period
from levers.jumpy import Jumpy
from worldmodels import Lever, Model, Own, Planner, Rollout, Trained, diagnostic


class Gate(NamedTuple):
    threshold: Any = jnp.inf  # τ
    softness: Any = 1.0  # s
    mean: Any = 1.0  # of c on replay
    own: Any = None  # the subclass's

    def trust(self, doubt: jax.Array) -> jax.Array:
        return jax.nn.sigmoid((self.threshold - doubt) / self.softness)


@dataclass(frozen=True)
class GatedJumps(Lever):
    flatness: float = 0.0  # at 1, every c is their mean: the control, with the same model calls

    def doubt(self, model: Model, latent: jax.Array, actions: jax.Array) -> jax.Array:
        """u, on [batch, latent] and [k, batch, action]."""
        raise NotImplementedError

    def init(self, model: Model, key: jax.Array) -> Own:
        return Own(state=Gate())

    def window(self, model: Model) -> int:
        return model.lever(Jumpy).k

    def doubts(self, rollout: Rollout) -> np.ndarray:
        return np.asarray(self.doubt(rollout.model, rollout.encoded[0], rollout.actions))

    def refit_every(self, budget: int) -> int:
        return period(50_000, budget)

    def refit(self, rollout: Rollout) -> Gate:
        doubts, own = self.doubts(rollout), rollout.model[self].state.own
        threshold, doubted = np.percentile(doubts, 80), doubts[doubts > doubts.min()]
        if threshold == doubts.min():  # which would halve the trust in states with no doubt at all
            threshold = np.median(doubted) if len(doubted) else np.inf
        gate = Gate(threshold, max(doubts.std() / 4, 1e-6), own=own)
        return gate._replace(mean=gate.trust(jnp.asarray(doubts)).mean())

    def move(
        self, model: Model, made: jax.Array, latent: jax.Array, actions: jax.Array
    ) -> tuple[jax.Array, jax.Array, jax.Array]:
        gate: Gate = model[self].state
        reward, landed, discount = model.lever(Jumpy).move(model, made, latent, actions)
        trust = gate.trust(self.doubt(model, latent, actions))
        trust = jnp.where(made == 0, 1.0, trust + self.flatness * (gate.mean - trust))
        return trust * reward + (1 - trust) * model.value(latent), landed, trust * discount

    def planner(self, model: Model, inner: Planner) -> Planner:
        return model.lever(Jumpy).planner_with(model, partial(self.move, model), ", gated")

    @diagnostic
    def error_correlation(self, trained: Trained) -> float:
        """Spearman's, between u and the held-out error of the jump."""
        rollout = trained.held_out
        return spearman(self.doubts(rollout), trained.model.lever(Jumpy).errors(rollout))
