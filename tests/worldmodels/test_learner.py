import math
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from clock import clock_trainer

from worldmodels import Lever, Model, learner, losses, replay
from worldmodels.devices import compiled
from worldmodels.model import Spaces
from worldmodels.profiles import DEBUG
from worldmodels.replay import Steps

CONFIG = replace(DEBUG.config, discount=0.9, encoder_rate_scale=0.3)
KEY = jax.random.key(0)


def fresh(terminates=False, config=CONFIG):
    return compiled(Model.initialised, 0)(Model(config, (), Spaces(3, 1, terminates)), KEY)


def rollout_of(model, terminated=0.0):
    observations = jax.random.normal(KEY, (4, 8, 3))
    ones = jnp.ones((3, 8))
    windows = Steps(
        observations[:3], ones[..., None], 2 * ones, terminated * ones, observations[1:]
    )
    return losses.roll_out(model, windows, 0, 0, KEY)


def with_constant_q(model, bins):
    """Head i puts all its mass on bins[i]. The 31 bins are 0.4 apart, with bin 15 at zero."""
    q = jax.tree.map(jnp.zeros_like, model.params["q"])
    q["params"]["Dense_0"]["bias"] = 100 * jax.nn.one_hot(jnp.array(bins), 31)
    return model.with_params(q=q)


@pytest.mark.parametrize(("terminated", "expected"), [(0, 2 + 0.9 * math.expm1(0.8)), (1, 2)])
def test_the_target_takes_the_smaller_head_unless_terminated(terminated, expected):
    model = with_constant_q(fresh(), [20, 17])
    rollout = rollout_of(model, terminated)
    target = losses.td_target(model, rollout.encoded[1:], rollout, KEY)
    np.testing.assert_allclose(target, expected, rtol=1e-5)


def test_the_model_loss_of_a_fresh_agent_is_the_weighted_sum_of_its_terms():
    model = fresh(terminates=True)
    model = model.with_params(termination=jax.tree.map(jnp.zeros_like, model.params["termination"]))
    rollout = rollout_of(model)
    errors = np.mean((rollout.latents[1:] - rollout.encoded[1:]) ** 2, axis=(1, 2))
    # Heads that start at zero predict uniformly.
    by_step = 20 * errors + (0.1 + 0.1) * math.log(31)
    expected = np.dot(by_step, [1, 0.5, 0.25]) / 3 + math.log(2)
    assert losses.model_loss(rollout, model) == pytest.approx(expected, rel=1e-5)


def test_consistency_targets_are_detached():
    rollout = rollout_of(fresh())
    gradient = jax.grad(lambda z: losses.model_loss(rollout._replace(encoded=z), rollout.model))
    assert not gradient(rollout.encoded).any()


def test_the_policy_loss_is_the_scaled_mean_of_two_heads_and_the_scale_moves_slowly():
    model = with_constant_q(fresh(config=replace(CONFIG, entropy_weight=0.0)), [20, 17])
    loss, scale = losses.policy_loss(model, rollout_of(model).latents, jnp.array(3.0), KEY)
    assert scale == pytest.approx(3 + 0.05 * (1 - 3))  # a constant Q has no spread, so towards 1
    q = (math.expm1(2.0) + math.expm1(0.8)) / 2
    assert loss == pytest.approx(-q / 2.9 * (1 + 0.5 + 0.25 + 0.125) / 4, rel=1e-5)


@dataclass(frozen=True)
class Huge(Lever):
    """Pulls on the reward head's last bias alone, far beyond the clip."""

    def loss(self, rollout):
        return 1e9 * rollout.model.params["reward"]["params"]["Dense_0"]["bias"][0]


def one_update(*levers):
    trainer = clock_trainer(*levers, config=CONFIG)
    state = trainer.start(0)
    memory = state.replay
    for age in range(1, 6):
        observation = jnp.array([0.1, age, -age])
        step = Steps(observation, jnp.ones(1), jnp.array(1.0), jnp.array(0.0), observation + 1)
        memory = replay.add(memory, step, jnp.array(age))
    return state.learner, compiled(learner.update, 0)(state.learner, memory, 0, KEY)


def test_the_first_adam_step_has_each_networks_rate_and_the_target_follows():
    before, after = one_update()
    moved = jax.tree.map(lambda a, b: jnp.abs(a - b).max(), before.model.params, after.model.params)
    assert max(jax.tree.leaves(moved["encoder"])) == pytest.approx(0.3 * 2e-3, rel=1e-2)
    assert max(jax.tree.leaves(moved["dynamics"])) == pytest.approx(2e-3, rel=1e-2)
    trees = (after.target_q, before.target_q, after.model.params["q"])
    for target, old, online in zip(*map(jax.tree.leaves, trees), strict=True):
        np.testing.assert_allclose(target, 0.95 * old + 0.05 * online, atol=1e-6)


def test_a_levers_gradient_is_clipped_apart_from_the_agents():
    (_, plain), (_, pulled) = one_update(), one_update(Huge())
    # Adam's first moment is a tenth of the first gradient.
    bias = [it.moments["reward"].mu["params"]["Dense_0"]["bias"][0] for it in (plain, pulled)]
    assert bias[1] - bias[0] == pytest.approx(20 / 10, rel=1e-4)
    jax.tree.map(np.testing.assert_array_equal, plain.moments["encoder"], pulled.moments["encoder"])
