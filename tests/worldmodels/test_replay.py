import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from worldmodels import replay
from worldmodels.model import Spaces
from worldmodels.replay import Steps

CAPACITY, LENGTHS = 12, (1, 3)
add = jax.jit(replay.add)
sample = jax.jit(replay.sample, static_argnums=(1, 2))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(1, 15), min_size=1, max_size=8))
def test_the_windows_drawn_are_exactly_those_within_one_episode_and_still_held(episodes):
    memory, owners = replay.empty(CAPACITY, Spaces(1, 1), LENGTHS), []
    for episode, length in enumerate(episodes):
        for age in range(1, length + 1):
            number, zero = jnp.float32(len(owners)), jnp.zeros(1)
            memory = add(memory, Steps(zero, zero, number, number, zero), age)
            owners.append(episode)
    assert replay.in_order(memory).reward.tolist() == list(range(len(owners)))[-CAPACITY:]
    memory = replay.with_length(memory, 4)
    for length in (*LENGTHS, 4):
        firsts = range(max(0, len(owners) - CAPACITY), len(owners) - length + 1)
        whole = {tuple(range(i, i + length)) for i in firsts if owners[i] == owners[i + length - 1]}
        if whole:
            drawn = np.asarray(sample(memory, length, 500, jax.random.key(0)).reward)
            assert set(map(tuple, drawn.T)) == whole
