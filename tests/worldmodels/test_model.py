from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

from worldmodels import Config, Model
from worldmodels.config import discount_for
from worldmodels.model import Spaces
from worldmodels.profiles import DEBUG


@pytest.fixture(scope="module")
def model():
    return Model(replace(DEBUG.config, q_heads=5), (), Spaces(3, 2)).initialised(jax.random.key(0))


def test_the_encoder_is_linear_layernorm_mish_then_linear_layernorm_simnorm(model):
    def normalise(x):
        return (x - x.mean()) / np.sqrt(x.var() + 1e-5)

    observation = np.array([0.3, -1.2, 2.0])
    params = model.params["encoder"]["params"]
    hidden = normalise(observation @ params["trunk"]["Dense_0"]["kernel"])
    hidden = hidden * np.tanh(np.logaddexp(0, hidden))
    expected = special.softmax(
        normalise(hidden @ params["Dense_0"]["kernel"]).reshape(2, 8), axis=1
    )
    np.testing.assert_allclose(model.encode(jnp.array(observation)), expected.ravel(), rtol=1e-4)


def test_the_paper_agent_has_the_official_five_million_parameters():
    def layer(inputs, outputs, normed=True):
        return (inputs + 1 + 2 * normed) * outputs

    def network(inputs, outputs, normed=False):
        return layer(inputs, 512) + layer(512, 512) + layer(512, outputs, normed)

    encoder, pair = layer(24, 256) + layer(256, 512), 512 + 6
    by_hand = encoder + network(pair, 512, True) + 6 * network(pair, 101) + network(512, 12)
    walker = jax.eval_shape(Model(Config(), (), Spaces(24, 6)).initialised, jax.random.key(0))
    assert sum(leaf.size for leaf in jax.tree.leaves(walker.params)) == by_hand == 4_960_618


def test_reward_and_value_start_at_zero(model):
    latent, action = model.encode(jnp.ones((4, 3))), jnp.ones((4, 2))
    np.testing.assert_allclose(model.reward(latent, action), 0, atol=1e-6)
    np.testing.assert_allclose(model.q(latent, action), np.zeros((5, 4)), atol=1e-6)


def test_the_policy_is_a_squashed_gaussian_with_entropy_scaled_by_the_action_size(model):
    params = jax.tree.map(jnp.zeros_like, model.params["policy"])
    params["params"]["Dense_0"]["bias"] = jnp.array([0.2, -0.4, 0.5, 1.0])
    mean, deviation = np.array([0.2, -0.4]), np.exp(-10 + 6 * (np.tanh([0.5, 1.0]) + 1))
    noise = np.array([0.7, -1.1])
    action, entropy = model.with_params(policy=params).policy(jnp.zeros(16), jnp.array(noise))
    drawn = mean + deviation * noise
    np.testing.assert_allclose(action, np.tanh(drawn), rtol=1e-5)
    assert entropy == pytest.approx(-2 * stats.norm.logpdf(drawn, mean, deviation).sum(), rel=1e-5)


def test_two_different_q_heads_are_drawn_and_every_pair_is_as_likely(model):
    numbered = model.with_params(q=jnp.arange(5))
    keys = jax.random.split(jax.random.key(0), 4000)
    pairs = np.sort(jax.vmap(lambda key: numbered.two_heads(key).params["q"])(keys), axis=1)
    found, counts = np.unique(pairs, axis=0, return_counts=True)
    assert found.tolist() == [[i, j] for i in range(5) for j in range(i + 1, 5)]
    assert stats.chisquare(counts).pvalue > 0.001


def test_a_frozen_model_passes_gradients_to_its_inputs_only(model):
    def output(params, observation):
        return model.with_params(encoder=params).frozen().encode(observation)[0]

    to_params, to_input = jax.grad(output, (0, 1))(model.params["encoder"], jnp.ones(3))
    assert not any(leaf.any() for leaf in jax.tree.leaves(to_params))
    assert to_input.any()


@pytest.mark.parametrize(("decisions", "discount"), [(50, 0.95), (500, 0.99), (5000, 0.995)])
def test_the_discount_follows_the_episode_length(decisions, discount):
    assert discount_for(decisions) == pytest.approx(discount)
