"""Structural-information exploration (Zeng et al. 2024), as the campaign simplified it.

b is VCSE's, less the same quantity one level up: the log distance from x's nearest k-means
centroid to its 12th neighbour among the 24 centroids.
"""

import warnings
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from levers._bonus import State
from levers._measures import generator
from levers._scale import period
from levers.vcse import VCSE
from worldmodels import Model, Own, Rollout, Trained, Transition, diagnostic


@dataclass(frozen=True)
class SI2E(VCSE):
    """Paying for rare states within a cluster, not for rare clusters, finds sparse rewards."""

    centroids: int = 24

    def init(self, model: Model, key: jax.Array) -> Own:
        state: State = super().init(model, key).state
        fit = {"centroids": jnp.zeros((self.centroids, self.size(model) + 1)), "is_fitted": False}
        return Own(state=state._replace(own=state.own | fit))

    def centroid_term(self, state: State, features: jax.Array) -> jax.Array:
        centroids = self.placed(state, state.own["centroids"])
        nearest = jnp.argmin(jnp.sum((centroids - self.placed(state, features)) ** 2, axis=-1))
        others = jnp.arange(self.centroids) != nearest
        term = self.log_distance(centroids[nearest], centroids, others)
        return jnp.where(state.own["is_fitted"], term, 0.0)

    def is_ready(self, transition: Transition) -> jax.Array:
        is_fitted: jax.Array = transition.model[self].state.own["is_fitted"]
        return super().is_ready(transition) & is_fitted

    def novelty(self, transition: Transition, features: jax.Array) -> jax.Array:
        state = transition.model[self].state
        return super().novelty(transition, features) - self.centroid_term(state, features)

    def refit_every(self, budget: int) -> int:
        return period(2000, budget)

    def refit(self, rollout: Rollout) -> State:
        from scipy.cluster.vq import kmeans2  # slow to import

        state: State = rollout.model[self].state
        count = int(state.features.seen)
        states = np.asarray(state.own["states"])[:count]
        points = np.asarray(self.placed(state, state.own["states"]))[:count]
        order = np.resize(generator(rollout.key).permutation(len(points)), self.centroids)
        with warnings.catch_warnings(action="ignore"):  # of an empty cluster, which stays put
            labels = kmeans2(points, points[order], minit="matrix")[1]
        # Kept in the states' own units, since the standardisation moves on.
        centroids = [
            states[labels == label].mean(axis=0) if label in labels else states[start]
            for label, start in enumerate(order)
        ]
        return state._replace(own=state.own | {"centroids": np.array(centroids), "is_fitted": True})

    @diagnostic
    def centroid_term_deviation(self, trained: Trained) -> jax.Array:
        state: State = trained.model[self].state
        states = state.own["states"][: int(state.features.seen)]
        return jax.vmap(lambda it: self.centroid_term(state, it))(states).std()
