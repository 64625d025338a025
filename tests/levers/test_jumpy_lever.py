import math
from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from levers.jumpy import Jumpy
from worldmodels import Model, Trained
from worldmodels.losses import roll_out
from worldmodels.model import Spaces
from worldmodels.planner import planner_of
from worldmodels.profiles import DEBUG
from worldmodels.replay import Steps

LEVER, KEY = Jumpy(k=2, jumps=3), jax.random.key(0)


@pytest.fixture(scope="module")
def model():
    """A jump lands on the uniform latent, and R_k is sure of bin 16, which is symlog 0.4."""
    model = Model(replace(DEBUG.config, discount=0.5), (LEVER,), Spaces(3, 1)).initialised(KEY)
    params = jax.tree.map(jnp.zeros_like, model[LEVER].params)
    params["reward"]["params"]["Dense_0"]["bias"] = 50 * jax.nn.one_hot(16, 31)
    return replace(model, own={"Jumpy": model[LEVER]._replace(params=params)})


def rollout_of(model, rewards):
    observations = jax.random.normal(KEY, (5, 8, 3))
    rewards = jnp.broadcast_to(jnp.array(rewards)[:, None], (4, 8))
    windows = Steps(observations[:4], jnp.ones((4, 8, 1)), rewards, 0 * rewards, observations[1:])
    return roll_out(model, windows, 0, 0, KEY)


def test_the_loss_is_two_jump_errors_and_the_discounted_reward_of_the_first_jump(model):
    # 0.2 + 0.5·r = symexp(0.6), halfway between bins 16 and 17, so the cross-entropy is 50/2.
    rollout = rollout_of(model, [0.2, 2 * (math.expm1(0.6) - 0.2), 7, 7])
    errors = sum(np.mean((1 / 8 - rollout.encoded[t]) ** 2) for t in (2, 4))
    assert LEVER.loss(rollout) == pytest.approx(10 * float(errors) + 0.05 * 25, rel=1e-4)


def test_each_jump_is_discounted_by_k_steps(model):
    scores = LEVER.score(
        model, partial(LEVER.move, model), jnp.zeros((2, 16)), jnp.zeros((6, 2, 1)), KEY
    )
    np.testing.assert_allclose(scores, math.expm1(0.4) * (1 + 0.25 + 0.0625), rtol=1e-4)


def test_the_planner_optimises_every_action_of_its_jumps(model):
    planner = planner_of(model)
    assert (planner.name, planner.memory.shape) == ("MPPI, 3 jumps of 2", (6, 1))


def test_the_error_ratio_sets_one_jump_against_k_steps(model):
    rollout = rollout_of(model, [0, 0, 0, 0])
    truth = rollout.encoded[2]
    rollout = rollout._replace(latents=rollout.latents.at[2].set(truth + 4 * (1 / 8 - truth)))
    assert LEVER.jump_error_ratio(Trained(model, None, None, rollout, None)) == pytest.approx(0.25)
