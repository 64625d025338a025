"""What the probes read on the puck tasks: each object count, and graphs among six pucks."""

from collections.abc import Callable
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from levergate.probes import Rollouts
from worldmodels import environment
from worldmodels.devices import compiled
from worldmodels.entities.coupling import coupling
from worldmodels.entities.layout import FEATURES, MOST_PUCKS, SAME_COLOUR, SLOTS, STATE
from worldmodels.entities.model import EntityModel
from worldmodels.evaluation import Episodes
from worldmodels.probing import Subject, joined
from worldmodels.replay import Steps
from worldmodels.tasks import Pucks

_GRAPH_STATES = 512
_FIRST_CROWDED = 1_000_000  # batch, so that none starts as a familiar episode does


def mean_token(model: EntityModel, episode: Steps) -> tuple[Array, Callable[[Array], Array]]:
    return model.pool(model.encode(episode.observation)), model.heads.value


def by_count(task: Pucks, subject: Subject) -> Rollouts:
    """Episodes at the training counts, with as many at each held-out count."""
    trainer, schedule = subject.trainer, subject.trainer.schedule
    familiar = subject._replace(trainer=trainer._replace(examination=None))
    crowded = environment.load(task.crowded, schedule.action_repeat, schedule.episode_decisions)
    batches = subject._replace(trainer=trainer._replace(examination=crowded)).evaluations(
        _FIRST_CROWDED
    )
    played, enough = next(batches), subject.enough_episodes
    while any(np.sum(_counts(played) == count) < enough for count in task.crowded.counts):
        played = joined(played, next(batches))

    def having(count: int) -> Episodes:
        chosen = np.flatnonzero(_counts(played) == count)[:enough]
        episodes: Episodes = jax.tree.map(lambda each: each[chosen], played)
        return episodes

    held_out = {count: subject.rollouts(having(count)) for count in task.crowded.counts}
    episodes = familiar.episodes()
    return replace(subject.rollouts(episodes), objects=_counts(episodes), held_out=held_out)


def with_graphs(rollouts: Rollouts, subject: Subject) -> Rollouts:
    """Among the pucks alone, at six: with four, even perfect recovery has p = 1/15."""
    seen = np.asarray(rollouts.held_out[MOST_PUCKS].observation).reshape(-1, SLOTS, FEATURES)
    states = seen[np.linspace(0, len(seen) - 1, _GRAPH_STATES).round().astype(int)]
    graphs = compiled(_graphs, subject.trainer.optimisation)
    trained, untrained = (jax.device_get(graphs(model, states)) for model in subject.models())
    return replace(
        rollouts,
        coupling=trained[0],
        similarity=trained[1],
        untrained_coupling=untrained[0],
        untrained_similarity=untrained[1],
        known_pairs=np.array(SAME_COLOUR),
    )


def _counts(episodes: Episodes) -> np.ndarray:
    entities = np.asarray(episodes.steps.observation)[:, 0].reshape(-1, SLOTS, FEATURES)
    counts: np.ndarray = entities[:, 1:, STATE:].any(axis=-1).sum(axis=-1)
    return counts


def _graphs(model: EntityModel, entities: Array) -> tuple[Array, Array]:
    roles = entities[0, :, STATE:]  # the same in every state

    def value(states: Array) -> Array:
        return model.value(model.encode(jnp.concatenate([states, roles], axis=-1).ravel()))

    similarity = model.graph(model.encode(entities.reshape(len(entities), -1))).mean(axis=0)
    return coupling(value, entities[..., :STATE])[1:, 1:], similarity[1:, 1:]
