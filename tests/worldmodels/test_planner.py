import math
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from worldmodels import Model
from worldmodels.devices import compiled
from worldmodels.layers import WIDE
from worldmodels.model import Spaces
from worldmodels.planner import estimate_return, fit_elites, mppi
from worldmodels.profiles import DEBUG

CONFIG = replace(DEBUG.config, discount=0.9, samples=512, elites=64, iterations=6)
KEY = jax.random.key(0)


def constant(params, bias):
    params = jax.tree.map(jnp.zeros_like, params)
    params["params"]["Dense_0"]["bias"] += bias
    return params


@pytest.mark.parametrize(("ends", "weights"), [(-9, (1 + 0.9 + 0.81, 0.729)), (9, (1, 0))])
def test_a_candidate_scores_its_discounted_rewards_and_value_until_it_terminates(ends, weights):
    model = Model(CONFIG, (), Spaces(3, 1, terminates=True)).initialised(KEY)
    model = model.with_params(
        reward=constant(model.params["reward"], 100 * jax.nn.one_hot(16, 31)),  # symlog 0.4
        q=constant(model.params["q"], 100 * jax.nn.one_hot(20, 31)),  # symlog 2
        termination=constant(model.params["termination"], ends),
    )
    scores = estimate_return(model, jnp.zeros((2, 16)), jnp.zeros((3, 2, 1)), KEY)
    np.testing.assert_allclose(scores, np.dot(weights, [math.expm1(0.4), math.expm1(2)]), rtol=1e-5)


def test_one_latent_for_all_candidates_scores_as_a_copy_for_each_does():
    outline = Model(replace(CONFIG, latent_size=WIDE), (), Spaces(3, 2, terminates=True))
    draw = np.random.default_rng(0).normal
    model = jax.eval_shape(outline.initialised, KEY)
    model = replace(outline, params=jax.tree.map(lambda it: draw(0, 0.5, it.shape), model.params))
    latent, actions = draw(size=(1, WIDE)), draw(size=(3, 6, 2))
    shared, copied = (
        compiled(estimate_return, 0)(model, it, actions, KEY)
        for it in (latent, latent.repeat(6, 0))
    )
    assert len(set(shared.tolist())) == 6
    np.testing.assert_allclose(shared, copied, rtol=1e-3)


def test_elites_are_weighted_by_their_exponentiated_score():
    model = Model(replace(CONFIG, elites=2), (), Spaces(3, 1))
    actions = jnp.array([[[0.0], [1.0], [-1.0]], [[0.5], [0.5], [0.9]]])
    # At temperature 0.5, a lead of 2·ln 3 gives weights of 1/4 and 3/4.
    mean, deviation, *_ = fit_elites(model, actions, jnp.array([0, 2 * math.log(3), -5]))
    np.testing.assert_allclose(mean[:, 0], [0.75, 0.5], rtol=1e-5)
    np.testing.assert_allclose(deviation[:, 0], [math.sqrt(3) / 4, 0.05], rtol=1e-5)


def test_mppi_finds_the_top_of_a_quadratic_and_explores_only_in_training():
    best = jnp.array([[0.6], [-0.3], [0.1]])

    def score(latents, actions, key):
        return -1000 * jnp.sum((actions - best[:, None]) ** 2, axis=(0, 2))

    planner = mppi(Model(CONFIG, (), Spaces(3, 1)), score, 3, 0, "quadratic")
    action, memory = planner.act(jnp.zeros(16), planner.memory, KEY, False)
    np.testing.assert_allclose(memory, best, atol=0.03)
    assert action[0] == pytest.approx(0.6, abs=0.08)
    assert planner.act(jnp.zeros(16), planner.memory, KEY, True)[0] != action


def test_mppi_starts_from_the_previous_plan_shifted_by_one_action():
    config = replace(CONFIG, min_deviation=0.0, max_deviation=0.0)
    planner = mppi(Model(config, (), Spaces(3, 1)), lambda z, a, key: a[0, :, 0], 3, 0, "still")
    _, memory = planner.act(jnp.zeros(16), jnp.array([[0.1], [0.2], [0.3]]), KEY, False)
    np.testing.assert_allclose(memory[:, 0], [0.2, 0.3, 0.0], atol=1e-6)


def test_a_score_that_is_nan_throughout_is_not_hidden_behind_arbitrary_actions():
    model = Model(CONFIG, (), Spaces(3, 1))
    planner = mppi(model, lambda z, a, key: jnp.nan * a[0, :, 0], 3, 0, "broken")
    assert jnp.isnan(planner.act(jnp.zeros(16), planner.memory, KEY, False)[0]).all()
