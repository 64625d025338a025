"""One update of the token agent: the world model, then the actor and the critic."""

from typing import Any

import jax
import optax
from jax import Array

from worldmodels.learner import Learner, adam, clip, update_agent
from worldmodels.replay import Steps
from worldmodels.tokens.losses import behaviour_loss, world_loss
from worldmodels.tokens.model import TokenModel

_BEHAVIOUR = ("policy", "q")


@update_agent.register
def _update(
    model: TokenModel, learner: Learner, windows: Steps, added: Any, step: Array, key: Array
) -> Learner:
    config = model.config
    world = {name: each for name, each in model.params.items() if name not in _BEHAVIOUR}
    behaviour = {name: model.params[name] for name in _BEHAVIOUR}

    def predicting(world: dict[str, Any]) -> Any:
        return world_loss(model.with_params(**world), windows)

    gradients, seen = jax.grad(predicting, has_aux=True)(world)
    gradients, norm = clip(gradients, config.gradient_clip)

    # With the world model as it was before this update, since that made the memos in `seen`.
    def behaving(behaviour: dict[str, Any]) -> Any:
        moved = model.with_params(**behaviour)
        return behaviour_loss(moved, learner.target_q, seen, learner.scale, key)

    behaviour, scale = jax.grad(behaving, has_aux=True)(behaviour)
    gradients |= {name: clip(each, config.gradient_clip)[0] for name, each in behaviour.items()}

    params, moments = {}, {}
    for name, gradient in optax.tree.add(gradients, added).items():
        rate = config.behaviour_rate if name in _BEHAVIOUR else config.learning_rate
        params[name], moments[name] = adam(
            model.params[name], gradient, learner.moments[name], rate
        )
    return learner.after_update(model.with_params(**params), moments, scale, norm)
