"""What the probes read of the token model: the critic's states, and attention."""

from collections.abc import Callable
from dataclasses import replace

import jax
import numpy as np
from jax import Array

from levergate.probes import Rollouts
from worldmodels.devices import compiled
from worldmodels.diagnostics import windows_of
from worldmodels.probing import Subject
from worldmodels.replay import Steps
from worldmodels.tokens.acting import Context
from worldmodels.tokens.model import TokenModel

_WINDOWS_AT_ONCE = 128


def states(model: TokenModel, episode: Steps) -> tuple[Array, Callable[[Array], Array]]:
    """Each as the actor saw it: the embedding, and the transformer's last output."""

    def see(context: Context, step: tuple[Array, Array]) -> tuple[Context, Array]:
        return context.add(*step), context.state(model, step[0])

    steps = model.encode(episode.observation), episode.action
    return jax.lax.scan(see, Context.empty(model), steps)[1], model.value


def rollouts(subject: Subject) -> Rollouts:
    episodes = subject.episodes()
    windows = windows_of(episodes, subject.trainer.config.horizon)
    attend = compiled(_attention, subject.trainer.optimisation)
    trained, untrained = (np.asarray(attend(model, windows)) for model in subject.models())
    return replace(subject.rollouts(episodes), attention=trained, untrained_attention=untrained)


def _attention(model: TokenModel, windows: Steps) -> Array:
    """[layer, token, token], averaged over heads and windows."""

    def of_one(window: tuple[Array, Array]) -> Array:
        return model.mix(model.encode(window[0][None]), window[1][None]).attention[:, 0]

    each = windows.observation.swapaxes(0, 1), windows.action.swapaxes(0, 1)
    attention: Array = jax.lax.map(of_one, each, batch_size=_WINDOWS_AT_ONCE)
    return attention.mean(axis=0)
