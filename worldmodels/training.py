"""One seed from start to end: compiled stretches, with refits and evaluations between them."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from levergate.errors import LevergateError
from worldmodels import hooks, loop, replay
from worldmodels.config import Config
from worldmodels.environment import Environment
from worldmodels.evaluation import evaluate
from worldmodels.lever import Lever, Rollout
from worldmodels.loop import Stream, Training
from worldmodels.losses import roll_out
from worldmodels.model import Model
from worldmodels.profiles import Schedule
from worldmodels.replay import Steps

LARGE_SAMPLE = 2048  # windows given to a refit or a diagnostic


class Setup(NamedTuple):
    """A run, but for its seed. `config` is as the levers' `configure` hooks left it."""

    environment: Environment
    config: Config
    levers: tuple[Lever, ...]
    schedule: Schedule

    def start(self, seed: int) -> Training:
        # What only shapes the config or the key is left out, so that such arms share a compile.
        compiled = [hook for hook in hooks.HOOKS if hook != "configure"]
        levers = tuple(it for it in self.levers if any(hooks.overrides(it, h) for h in compiled))
        model = Model(replace(self.config, stream=0), levers, self.environment.spaces)
        key = np.random.SeedSequence([seed, self.config.stream]).generate_state(2)
        capacity = min(self.config.replay_capacity, self.schedule.decisions)
        state: Training = loop.start(self.environment, model, capacity, key)
        return state

    def model(self, state: Training) -> Model:
        return loop.scheduled(state.learner.model, self.steps(state))

    def steps(self, state: Training) -> Array:
        return jnp.asarray(int(state.replay.count) * self.schedule.action_repeat)

    def roll_out(self, state: Training, windows: Steps, key: Array) -> Rollout:
        steps, updates = self.steps(state), state.learner.updates
        rollout: Rollout = _roll_out(self.model(state), windows, steps, updates, key)
        return rollout

    def sample(self, state: Training, length: int, key: Array) -> Rollout:
        window_key, key = jax.random.split(key)
        memory = state.replay
        if length not in memory.starts:  # the other arm's lever may want longer windows
            memory = replay.with_length(memory, length)
        windows = _sample(memory, length, LARGE_SAMPLE, window_key)
        return self.roll_out(state, windows, key)


_roll_out = jax.jit(roll_out)
_sample = jax.jit(replay.sample, static_argnames=("length", "batch_size"))


def _refits(setup: Setup) -> dict[int, list[Lever]]:
    """The levers to refit, by decision. None comes before the first update."""
    schedule = setup.schedule
    due: dict[int, list[Lever]] = {}
    for lever in hooks.having(setup.levers, "refit"):
        period = hooks.call(lever, "refit_every", schedule.steps, returns=int)
        if period <= 0:
            raise LevergateError(hooks.fault(lever, "refit_every", "must be positive"))
        period = max(1, period // schedule.action_repeat)
        for decision in range(period, schedule.decisions + 1, period):
            if decision >= schedule.random_decisions:
                due.setdefault(decision, []).append(lever)
    return due


def _refit(setup: Setup, state: Training, lever: Lever) -> Training:
    model = state.learner.model
    length = hooks.window_of(lever, model.config) or model.config.horizon
    key = hooks.own_key(lever, state.key(Stream.REFITS, state.replay.count))
    fitted = hooks.next_state(lever, "refit", setup.sample(state, length, key))
    # A copy, since the loop is given its buffers and a hook may return one twice.
    model = model.with_state(lever, jax.tree.map(jnp.copy, fitted))
    return state._replace(learner=state.learner._replace(model=model))


def _is_finite(model: Model) -> bool:
    params = (model.params, [own.params for own in model.own.values()])
    return all(np.isfinite(leaf).all() for leaf in jax.device_get(jax.tree.leaves(params)))


def train(
    setup: Setup, seed: int, progress: Callable[[float], None] = lambda done: None
) -> tuple[Training, np.ndarray]:
    """The last state, and returns [evaluation, episode], which are NaN from a divergence on."""
    environment, schedule = setup.environment, setup.schedule
    state, refits = setup.start(seed), _refits(setup)
    evaluations = schedule.evaluation_decisions
    returns = np.full((len(evaluations), schedule.episodes), np.nan)
    for stop in sorted({*evaluations, *refits}):
        state = loop.advance(
            environment, state, stop, schedule.random_decisions, schedule.first_updates
        )
        if not _is_finite(state.learner.model):
            break
        for lever in refits.get(stop, ()):
            state = _refit(setup, state, lever)
        if stop in evaluations:
            key = state.key(Stream.EVALUATIONS, stop)
            episodes = evaluate(environment, setup.model(state), schedule.episodes, key)
            returns[evaluations.index(stop)] = episodes.returns
        progress(stop / schedule.decisions)
    return state, returns
