import jax
import jax.numpy as jnp
import numpy as np
import pytest
from lever_cases import KEY

from levers.backbones import Attention, ResMLP
from worldmodels.networks import Trunk

PLAIN = Trunk((512, 512))


def parameters(module, inputs):
    shapes = jax.eval_shape(module.init, KEY, jnp.zeros((1, inputs)))
    return sum(it.size for it in jax.tree.leaves(shapes))


def test_a_gated_block_adds_silu_times_sigmoid_of_the_normalised_input():
    trunk = ResMLP(blocks=1).trunk(Trunk((2,)))
    gates = np.array([[2.0, 0, 1, 0], [0, 2, 0, 0]])
    params = {
        "Dense_0": {"kernel": np.eye(2), "bias": np.zeros(2)},
        "LayerNorm_0": {"scale": np.ones(2), "bias": np.zeros(2)},
        "Dense_1": {"kernel": gates, "bias": np.zeros(4)},
    }
    sigmoid = lambda x: 1 / (1 + np.exp(-x))  # noqa: E731
    expected = [7 + 2 * sigmoid(2) * sigmoid(1), 3 - 2 * sigmoid(-2) / 2]  # LN(x) is (1, −1)
    found = trunk.apply({"params": params}, jnp.array([[7.0, 3.0]]))
    np.testing.assert_allclose(found[0], expected, rtol=1e-5)


def test_at_paper_size_resmlp_has_four_blocks_of_512():
    block = 2 * 512 + 2 * (512 * 512 + 512)
    assert parameters(ResMLP().trunk(PLAIN), 10) == 10 * 512 + 512 + 4 * block


def test_at_paper_size_attention_adds_one_block_on_tokens_of_64():
    norms, mixing, feed_forward = 4 * 64, 4 * (64 * 64 + 64), 2 * 64 * 128 + 128 + 64
    added = parameters(Attention().trunk(PLAIN), 10) - parameters(PLAIN, 10)
    assert added == norms + mixing + feed_forward


def test_uniform_attention_adds_the_mean_normalised_token_to_each():
    trunk, x = Attention(tokens=2, heads=1).trunk(Trunk(())), jnp.array([[7.0, 3, 9, 1]])
    params = jax.tree.map(jnp.zeros_like, trunk.init(KEY, x))
    block = params["params"]["Block_0"]
    block["LayerNorm_0"]["scale"] = jnp.ones(2)
    block["Dense_0"]["kernel"] = jnp.eye(2, 6, k=4)  # no queries or keys, and values as they come
    block["Dense_1"]["kernel"] = jnp.eye(2)
    assert list(trunk.apply(params, x)[0]) == pytest.approx([8, 2, 10, 0], abs=1e-4)
