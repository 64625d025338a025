"""Skills that travel between the communities of behavioural clustering's prototype graph.

The agent trains exactly as with `BehaviouralClustering`, and each evaluation freezes it. A skill is
MPPI towards the mean latent g of a community's states, scoring

    −Σ γ^t‖z_{t+1} − g‖ + 10·cos(z_H, g)

Every H decisions, the controller picks the current or adjacent community of highest mean value.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from levers._graphs import communities, modularity, sparse
from levers._measures import cosine, generator
from levers._scale import period
from levers.behavioural_clustering import BehaviouralClustering
from worldmodels import Model, Own, Planner, Rollout, Trained, diagnostic
from worldmodels.planner import imagine, mppi, random_planner


class Atlas(NamedTuple):
    """There is a slot for as many communities as prototypes."""

    labels: Any  # [prototype]
    earlier_labels: Any  # at the refit before
    modularity: Any
    goals: Any  # [community, latent]
    values: Any  # [community], −∞ for one that holds no state
    adjacent: Any  # [community, community], each to itself too


@dataclass(frozen=True)
class CommunitySkills(BehaviouralClustering):
    """Communities make good subgoals, so steering between them reaches a sparse reward."""

    skill_horizon: int = 12

    def init(self, model: Model, key: jax.Array) -> Own:
        count = self.prototypes
        labels, goals = jnp.arange(count), jnp.ones((count, model.config.latent_size))
        atlas = Atlas(labels, labels, 0.0, goals, jnp.full(count, -jnp.inf), jnp.eye(count) > 0)
        return super().init(model, key)._replace(state=atlas)

    def refit_every(self, budget: int) -> int:
        return period(50_000, budget)

    def refit(self, rollout: Rollout) -> Atlas:
        model, random = rollout.model, generator(rollout.key)
        graph = sparse(np.asarray(self.graph(*self.moves(rollout)), float), random)
        labels, latents = communities(graph, random), np.asarray(rollout.encoded[0])
        members = np.eye(self.prototypes)[labels]
        holds = members[np.asarray(self.nearest(model, rollout.encoded[0]))].T
        sizes = holds.sum(axis=1)
        shares = holds / np.maximum(sizes, 1)[:, None]
        return Atlas(
            labels=labels,
            earlier_labels=model[self].state.labels,
            modularity=modularity(graph, labels),
            goals=np.where(sizes[:, None] > 0, shares @ latents, 1.0),
            values=np.where(sizes > 0, shares @ model.value(rollout.encoded[0]), -np.inf),
            adjacent=members.T @ graph @ members + np.eye(self.prototypes) > 0,
        )

    def community(self, model: Model, latent: jax.Array) -> jax.Array:
        return jnp.asarray(model[self].state.labels)[self.nearest(model, latent)]

    def choose(self, model: Model, latent: jax.Array) -> jax.Array:
        """The controller's community. Where none in reach holds a state, it is the best of all."""
        atlas: Atlas = model[self].state
        near = jnp.where(atlas.adjacent[self.community(model, latent)], atlas.values, -jnp.inf)
        return jnp.argmax(jnp.where(near.max() > -jnp.inf, near, atlas.values))

    def score(
        self, model: Model, goal: jax.Array, latent: jax.Array, actions: jax.Array
    ) -> jax.Array:
        def move(_: jax.Array, latent: jax.Array, action: jax.Array) -> tuple[Any, Any, float]:
            reached = model.next(latent, action)
            return -jnp.linalg.norm(reached - goal, axis=-1), reached, model.config.discount

        last, total, _ = imagine(model, move, latent, actions)
        return total + 10 * cosine(last, goal[None])[:, 0]

    def skill(self, model: Model, goal: jax.Array) -> Planner:
        def score(latent: jax.Array, actions: jax.Array, key: jax.Array) -> jax.Array:
            return self.score(model, goal, latent, actions)

        return mppi(model, score, self.skill_horizon, 0, f"skills of horizon {self.skill_horizon}")

    def planner(self, model: Model, inner: Planner) -> Planner:
        atlas: Atlas = model[self].state

        def act(latent: jax.Array, memory: Any, key: jax.Array, explore: bool) -> tuple[Any, Any]:
            plain, plan, chosen, made = memory

            def as_usual() -> tuple[Any, Any]:
                action, after = inner.act(latent, plain, key, explore)
                return action, (after, plan, chosen, made)

            def by_skill() -> tuple[Any, Any]:
                goal = jnp.where(made % self.skill_horizon, chosen, self.choose(model, latent))
                action, after = self.skill(model, atlas.goals[goal]).act(latent, plan, key, False)
                return action, (plain, after, goal, made + 1)

            is_fitted = atlas.values.max() > -jnp.inf
            return as_usual() if explore else jax.lax.cond(is_fitted, by_skill, as_usual)

        skill = self.skill(model, atlas.goals[0])
        return Planner(skill.name, (inner.memory, skill.memory, jnp.int32(0), jnp.int32(0)), act)

    @diagnostic
    def graph_modularity(self, trained: Trained) -> float:
        return float(trained.model[self].state.modularity)

    @diagnostic
    def community_count(self, trained: Trained) -> int:
        """A prototype that kept no edge is not one."""
        return int(np.sum(np.bincount(trained.model[self].state.labels) > 1))

    @diagnostic
    def stability(self, trained: Trained) -> float:
        """Of the pairs that share a community at either of the last two refits, those at both."""
        atlas: Atlas = trained.model[self].state
        now, before = (np.triu(it[:, None] == it, 1) for it in (atlas.labels, atlas.earlier_labels))
        return float(np.sum(now & before) / max(1, np.sum(now | before)))

    @diagnostic
    def communities_reached(self, trained: Trained) -> int:
        """Those in which their skill spends more time than random actions do.

        Only an episode's first fifth counts, which is 200 steps of a full one.
        """
        model, atlas = trained.model, trained.model[self].state

        def visits(planner: Planner) -> np.ndarray:
            seen = trained.play(planner).steps.next_observation
            return np.asarray(self.community(model, model.encode(seen[:, : seen.shape[1] // 5])))

        by_chance, goals = visits(random_planner(model)), np.isfinite(atlas.values).nonzero()[0]
        by_skill = {it: visits(self.skill(model, atlas.goals[it])) for it in goals.tolist()}
        return sum(bool(np.sum(by_skill[it] == it) > np.sum(by_chance == it)) for it in by_skill)
