"""The Lever contract: all that a plugin can change, and what it is given.

A lever is a frozen dataclass whose docstring is its hypothesis. It overrides the hooks that it
needs. Hooks are pure. All but `configure`, the refit hooks and diagnostics run under `jax.jit`,
where the lever's float fields are traced: see `static`. Several levers apply in the order given.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from jax import Array

from worldmodels.coefficients import trace_floats

if TYPE_CHECKING:
    import flax.linen as nn

    from worldmodels.config import Config
    from worldmodels.evaluation import Episodes
    from worldmodels.model import Model
    from worldmodels.replay import Steps

Method = TypeVar("Method", bound=Callable[..., Any])


class Own(NamedTuple):
    """What a lever owns. Read it as `model[self]`, or another lever's as `model[ItsClass]`."""

    params: Any = None  # a pytree that the levers' losses train, with an Adam of its own
    state: Any = None  # a pytree that only `observe` and `refit` change
    learning_rate: float | None = None  # the agent's if None


class Rollout(NamedTuple):
    """A batch of windows, each from one episode, and the model's view of them."""

    model: Model
    observations: Array  # [horizon + 1, batch, observation]
    actions: Array  # [horizon, batch, action]
    rewards: Array  # [horizon, batch], as stored: bonuses included
    terminated: Array  # [horizon, batch], 1.0 or 0.0; a time limit is not termination
    encoded: Array  # [horizon + 1, batch, latent], the encoder on each observation
    latents: Array  # [horizon + 1, batch, latent], the dynamics unrolled from encoded[0]
    step: Array  # environment steps so far, of model.budget
    update: Array  # updates so far
    key: Array  # from the lever's own random stream


class Transition(NamedTuple):
    """One decision of training, before it is stored."""

    model: Model
    observation: Array  # [observation]
    action: Array  # [action]
    reward: Array  # [], the task's
    next_observation: Array  # [observation]
    step: Array  # environment steps so far, of model.budget
    update: Array  # updates so far: 0 during the random start
    key: Array  # from the lever's own random stream


class Planner(NamedTuple):
    """Chooses actions, in training and in evaluation. `worldmodels.planner.mppi` builds one."""

    name: str  # stored with every score, so state the horizon
    memory: Any  # the pytree that each episode starts with
    act: Callable[[Array, Any, Array, bool], tuple[Array, Any]]
    """(latent [latent], memory, key, explore) -> (action [action], memory)"""


class Trained(NamedTuple):
    """An agent at the end of a pilot run."""

    model: Model
    stored: Steps  # [decision, ...], all of its training data, oldest first
    replay: Rollout  # from a sample of that
    held_out: Rollout  # from evaluation episodes that it never trained on
    play: Callable[[Planner], Episodes]  # more such episodes, with any planner


def diagnostic(method: Method) -> Method:
    """Mark `method(self, trained: Trained) -> float` as a number for mechanism checks.

    A gate file reads it as `pilot.candidate.<name>`. It is measured on the other arm too, as
    `pilot.baseline.<name>`, unless it needs a lever that the arm lacks. It may use NumPy.
    """
    vars(method)["is_diagnostic"] = True
    return method


@dataclass(frozen=True)
class Lever:
    """One idea. The defaults change nothing."""

    def __init_subclass__(cls) -> None:
        trace_floats(cls)

    def configure(self, config: Config) -> Config:
        """Change settings before training, with `dataclasses.replace`."""
        return config

    def schedule(self, config: Config, step: Array, budget: int) -> Config:
        """Change float settings as training goes. Both counts are of environment steps."""
        return config

    def trunk(self, plain: nn.Module) -> nn.Module:
        """Replace or wrap the hidden layers of every network that outputs a latent."""
        return plain

    def init(self, model: Model, key: Array) -> Own:
        """Create parameters and state. The agent's and earlier levers' are in `model`."""
        return Own()

    def window(self, model: Model) -> int | None:
        """The actions in each window of this lever's rollouts. None shares the agent's batch."""
        return None

    def loss(self, rollout: Rollout) -> Array:
        """A scalar to minimise. Its gradient is clipped apart from the agent's, then added."""
        raise NotImplementedError

    def observe(self, transition: Transition) -> Any:
        """The lever's next state, after each decision of training."""
        raise NotImplementedError

    def bonus(self, transition: Transition) -> Array:
        """A scalar added to the stored reward, after `observe`. Evaluation never sees it."""
        raise NotImplementedError

    def planner(self, model: Model, inner: Planner) -> Planner:
        """Replace or wrap the planner. Pass `inner` its key unchanged; draw by `fold_in`."""
        return inner

    def refit_every(self, budget: int) -> int:
        """Environment steps between refits."""
        return budget // 10

    def refit(self, rollout: Rollout) -> Any:
        """The lever's next state, from a large replay sample. It may use NumPy or any library."""
        raise NotImplementedError
