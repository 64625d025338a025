"""A ring of transitions, sampled as windows that never cross a reset."""

from collections.abc import Iterable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from worldmodels.model import Spaces


class Steps(NamedTuple):
    """Transitions, with any leading axes."""

    observation: Array
    action: Array
    reward: Array
    terminated: Array
    next_observation: Array  # the true one at an episode's end, never the next episode's first


class Starts(NamedTuple):
    """Where the whole windows of one length begin: a ring of transition numbers, oldest first."""

    numbers: Array
    oldest: Array
    added: Array


class Replay(NamedTuple):
    steps: Steps  # [capacity, ...]
    ages: Array  # [capacity], each transition's place in its episode, from 1
    added: Array  # transitions ever added
    starts: dict[int, Starts]  # by window length


def empty(capacity: int, spaces: Spaces, lengths: Iterable[int]) -> Replay:
    observations = jnp.zeros((capacity, spaces.observation_size))
    flat, zero = jnp.zeros(capacity), jnp.zeros((), jnp.int32)
    steps = Steps(observations, jnp.zeros((capacity, spaces.action_size)), flat, flat, observations)
    starts = {length: Starts(jnp.zeros(capacity, jnp.int32), zero, zero) for length in lengths}
    return Replay(steps, jnp.zeros(capacity, jnp.int32), zero, starts)


def add(replay: Replay, step: Steps, age: Array) -> Replay:
    """Store one transition, the `age`-th of its episode counting from 1."""
    capacity = len(replay.steps.reward)
    count = replay.added + 1

    def extend(starts: Starts, length: int) -> Starts:
        # The slot past the end is free, so writing it is harmless when the window is not whole.
        # Writing comes before reading, or XLA would copy the ring at every decision.
        numbers = starts.numbers.at[starts.added % capacity].set(count - length)
        held = starts.added - starts.oldest
        overwritten = (held == capacity) | (numbers[starts.oldest % capacity] < count - capacity)
        oldest = starts.oldest + (overwritten & (held > 0))
        return Starts(numbers, oldest, starts.added + (age >= length))

    slot = replay.added % capacity
    steps = jax.tree.map(lambda ring, value: ring.at[slot].set(value), replay.steps, step)
    starts = {length: extend(each, length) for length, each in replay.starts.items()}
    return Replay(steps, replay.ages.at[slot].set(age), count, starts)


def sample(replay: Replay, length: int, batch_size: int, key: Array) -> Steps:
    """[length, batch, ...], uniform over the whole windows."""
    capacity, starts = len(replay.steps.reward), replay.starts[length]
    picks = jax.random.randint(key, (batch_size,), starts.oldest, starts.added)
    slots = (starts.numbers[picks % capacity] + jnp.arange(length)[:, None]) % capacity
    return Steps(*(ring[slots] for ring in replay.steps))


def with_length(replay: Replay, length: int) -> Replay:
    """Index the windows of one more length. Not for use under `jax.jit`."""
    capacity, count = len(replay.ages), int(replay.added)
    ends = np.arange(max(0, count - capacity) + length - 1, count, dtype=np.int32)
    firsts = ends[np.asarray(replay.ages)[ends % capacity] >= length] - (length - 1)
    starts = Starts(jnp.asarray(np.resize(firsts, capacity)), jnp.int32(0), jnp.int32(len(firsts)))
    return replay._replace(starts={**replay.starts, length: starts})


def in_order(replay: Replay) -> Steps:
    """[transition, ...], oldest first. Not for use under `jax.jit`."""
    capacity, count = len(replay.ages), int(replay.added)
    slots = np.arange(max(0, count - capacity), count) % capacity
    return Steps(*(ring[slots] for ring in replay.steps))
