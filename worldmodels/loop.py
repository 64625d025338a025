"""The compiled training loop: collection, replay, planning and updates in one program."""

from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from levergate.errors import LevergateError
from worldmodels import hooks, learner, replay
from worldmodels.config import Config
from worldmodels.environment import Environment, Outcome
from worldmodels.learner import Learner
from worldmodels.lever import Transition
from worldmodels.model import Model
from worldmodels.planner import planner_of, random_planner
from worldmodels.replay import Replay, Steps


class Stream(IntEnum):
    """Each use of randomness has a stream, indexed by a counter, so that none disturbs another."""

    PARAMETERS = 0
    RESETS = 1
    ACTIONS = 2
    UPDATES = 3
    TRANSITIONS = 4
    EVALUATIONS = 5
    REFITS = 6
    DIAGNOSTICS = 7


class Pace(NamedTuple):
    """When updates are made."""

    random_decisions: int  # before any
    first_updates: int  # at once after those
    updates_per_hundred: int  # decisions, from then on

    def updates_after(self, decisions: Array) -> Array:
        past = decisions - self.random_decisions
        place, rate = (past - 1) % 100, self.updates_per_hundred
        spread = (place + 1) * rate // 100 - place * rate // 100
        return jnp.where(past > 0, spread, self.first_updates * (past == 0))


class Training(NamedTuple):
    """All that a run needs to continue. `replay.added` is the number of decisions made."""

    streams: Array  # [stream, 2], raw keys
    learner: Learner
    replay: Replay
    outcome: Outcome
    memory: Any  # the planner's
    age: Array  # decisions into the episode
    bonuses: dict[str, Array]  # the summed size of each lever's bonus
    unrewarded: Array  # decisions before the task first gave a reward

    def key(self, stream: Stream, counter: Array | int) -> Array:
        return jax.random.fold_in(self.streams[stream], counter)


def start(environment: Environment, capacity: int, model: Model, key: Array) -> Training:
    streams = jax.random.split(key, len(Stream))
    model = model.initialised(streams[Stream.PARAMETERS])
    model = jax.tree.map(lambda leaf: jnp.array(leaf, leaf.dtype), model)
    return Training(
        streams=streams,
        learner=learner.start(model),
        replay=replay.empty(capacity, model.spaces, learner.window_lengths(model)),
        outcome=jax.tree.map(jnp.zeros_like, environment.blank),
        memory=planner_of(model).memory,
        age=jnp.int32(environment.episode_decisions),  # over, so the loop begins with a reset
        bonuses={hooks.name_of(it): jnp.zeros(()) for it in hooks.having(model.levers, "bonus")},
        unrewarded=jnp.int32(0),
    )


def scheduled(model: Model, step: Array) -> Model:
    """The model with the settings that its levers give it at this step."""
    for lever in hooks.having(model.levers, "schedule"):
        config = hooks.call(lever, "schedule", model.config, step, model.budget, returns=Config)
        config = jax.tree.map(jnp.asarray, config)
        if len({jax.tree.structure(each) for each in (config, model.config)}) > 1:
            cause = "may change only the float settings that are traced, and only to floats"
            raise LevergateError(hooks.fault(lever, "schedule", cause))
        model = replace(model, config=config)
    return model


def show_levers(state: Training, model: Model, step: Steps, steps: Array) -> tuple[Training, Array]:
    """Let each lever observe a transition. Gives the reward to store."""
    key = state.key(Stream.TRANSITIONS, state.replay.added)
    reward, bonuses = step.reward, dict(state.bonuses)
    for lever in model.levers:
        observe_key, bonus_key = jax.random.split(model.own_key(lever, key))
        seen = Transition(
            model, *step[:3], step.next_observation, steps, state.learner.updates, observe_key
        )
        if hooks.overrides(lever, "observe"):
            model = model.with_state(lever, hooks.next_state(lever, "observe", seen))
        if hooks.overrides(lever, "bonus"):
            bonus = hooks.scalar(lever, "bonus", seen._replace(model=model, key=bonus_key))
            reward += bonus
            bonuses[hooks.name_of(lever)] += jnp.abs(bonus)
    learned = state.learner._replace(model=replace(state.learner.model, own=model.own))
    return state._replace(learner=learned, bonuses=bonuses), reward


def _collect(environment: Environment, state: Training, is_random: Array) -> Training:
    steps = state.replay.added * environment.action_repeat
    model = scheduled(state.learner.model, steps)
    key, before = state.key(Stream.ACTIONS, state.replay.added), state.outcome
    latent = model.encode(before.observation)
    action, memory = jax.lax.cond(
        is_random,
        lambda: random_planner(model).act(latent, state.memory, key, True),
        lambda: planner_of(model).act(latent, state.memory, key, True),
    )
    after = environment.step(before, action)
    step = before.leading_to(action, after)
    state, reward = show_levers(state, model, step, steps + environment.action_repeat)
    still_unrewarded = (state.unrewarded == state.replay.added) & (step.reward <= 0)
    return state._replace(
        replay=replay.add(state.replay, step._replace(reward=reward), state.age + 1),
        outcome=after,
        memory=memory,
        age=state.age + 1,
        unrewarded=state.unrewarded + still_unrewarded,
    )


def _learn(environment: Environment, state: Training, updates: Array) -> Training:
    steps = state.replay.added * environment.action_repeat
    config = state.learner.model.config

    def update(_: Array, before: Learner) -> Learner:
        before = before._replace(model=scheduled(before.model, steps))
        after = learner.update(
            before, state.replay, steps, state.key(Stream.UPDATES, before.updates)
        )
        return after._replace(model=replace(after.model, config=config))

    return state._replace(learner=jax.lax.fori_loop(0, updates, update, state.learner))


def advance(
    environment: Environment,
    state: Training,
    until: int,
    pace: Pace,
    anyone: Callable[[Array], Array] = jnp.asarray,
) -> Training:
    """Train until exactly `until` decisions have been made.

    Where seeds run side by side, `anyone` says whether a flag is set in any of them.
    """

    def has_budget(state: Training) -> Array:
        return state.replay.added < until

    def is_over(state: Training) -> Array:
        return state.outcome.terminated | (state.age >= environment.episode_decisions)

    def decide(state: Training) -> Training:
        state = _collect(environment, state, state.replay.added < pace.random_decisions)
        return _learn(environment, state, pace.updates_after(state.replay.added))

    def episode(state: Training) -> Training:
        def fresh() -> tuple[Outcome, Any, Array]:
            outcome = environment.reset(state.key(Stream.RESETS, state.replay.added))
            return outcome, planner_of(state.learner.model).memory, jnp.int32(0)

        current = (state.outcome, state.memory, state.age)
        outcome, memory, age = jax.lax.cond(is_over(state), fresh, lambda: current)
        state = state._replace(outcome=outcome, memory=memory, age=age)
        return jax.lax.while_loop(lambda it: has_budget(it) & ~anyone(is_over(it)), decide, state)

    return jax.lax.while_loop(has_budget, episode, state)
