"""Turns a trained agent into the arrays that `levergate.probes` reads."""

import math
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from levergate.probes import Rollouts
from worldmodels.devices import compiled
from worldmodels.evaluation import Episodes
from worldmodels.loop import Stream, Training
from worldmodels.model import Model
from worldmodels.replay import Steps
from worldmodels.trainer import Trainer

Reader = Callable[[Any, Steps], tuple[Array, Callable[[Array], Array]]]
"""(model, one episode) -> (the latents [decision, dim] that V reads, V)"""


class Reading(NamedTuple):
    """[episode, decision, ...]"""

    latent: np.ndarray
    value: np.ndarray
    gradient: np.ndarray


def monolithic(model: Model, episode: Steps) -> tuple[Array, Callable[[Array], Array]]:
    return model.encode(episode.observation), model.value


class Subject(NamedTuple):
    """A trained agent, and how to read its latent."""

    trainer: Trainer
    state: Training
    reader: Reader = monolithic

    @property
    def enough_episodes(self) -> int:
        return 32 if self.trainer.schedule.episode_decisions < 500 else 12

    def evaluations(self, first: int = 2) -> Iterator[Episodes]:
        """Without end, from starts that neither training nor its evaluations used."""
        for number in count(first):
            key = self.state.key(Stream.DIAGNOSTICS, number)
            yield jax.device_get(self.trainer.evaluate(self.state, key))

    def episodes(self) -> Episodes:
        # In the batches that evaluation has compiled already.
        batches = math.ceil(self.enough_episodes / self.trainer.schedule.episodes)
        return joined(*islice(self.evaluations(), batches))

    def models(self) -> tuple[Model, Model]:
        """As trained, and untrained. A fresh value head is constant, so its zeros are redrawn."""
        random = np.random.default_rng(np.asarray(self.state.key(Stream.DIAGNOSTICS, 1)))
        fresh = self.trainer.start(int(random.integers(2**31))).learner.model

        def redrawn(path: Any, leaf: Array) -> Any:
            if "kernel" not in jax.tree_util.keystr(path) or np.any(np.asarray(leaf)):
                return leaf
            return random.normal(0.0, 0.02, leaf.shape).astype(leaf.dtype)

        untrained = fresh.with_params(q=jax.tree.map_with_path(redrawn, fresh.params["q"]))
        return self.trainer.model(self.state), untrained

    def rollouts(self, episodes: Episodes) -> Rollouts:
        steps, running = episodes.steps, np.asarray(episodes.running)
        trained, untrained = (self._read(model, steps) for model in self.models())
        return Rollouts(
            latent=trained.latent,
            value=trained.value,
            reward=steps.reward,
            discount=float(self.trainer.model(self.state).config.discount),
            length=running.sum(axis=1),
            terminated=np.any(running & (steps.terminated > 0), axis=1),
            observation=steps.observation,
            untrained_latent=untrained.latent,
            untrained_value=untrained.value,
            value_gradient=trained.gradient[running],
        )

    def _read(self, model: Model, steps: Steps) -> Reading:
        # An episode at a time bounds the memory, and compiles once for any number of them.
        read = compiled(_read, self.trainer.optimisation, static_argnums=0)
        each = [read(self.reader, model, Steps(*episode)) for episode in zip(*steps, strict=True)]
        return Reading(*map(np.stack, zip(*each, strict=True)))


def joined(*batches: Episodes) -> Episodes:
    episodes: Episodes = jax.tree.map(lambda *parts: np.concatenate(parts), *batches)
    return episodes


def _read(reader: Reader, model: Model, episode: Steps) -> tuple[Array, Array, Array]:
    latent, value = reader(model, episode)
    return latent, value(latent), jax.grad(lambda it: value(it).sum())(latent)
