import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special

from worldmodels.devices import compiled
from worldmodels.layers import WIDE, Dense, LayerNorm, mish


def noise(*shape):
    return jnp.asarray(np.random.default_rng(shape).normal(size=shape), jnp.float32)


def assert_same_to_second_order(ours, theirs, *arguments):
    def derivatives(function):
        gradient = jax.grad(lambda given: jnp.sum(jnp.sin(function(*given))))
        forward = jax.jvp(function, arguments, arguments)
        return forward, jax.jvp(gradient, (arguments,), (arguments,))

    got, expected = compiled(lambda: (derivatives(ours), derivatives(theirs)), 0)()
    for a, b in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-4 * np.abs(b).max())


def test_mish_and_its_slope_match_the_definition():
    x = np.array([-100.0, -5, -0.3, 0, 0.3, 5, 30, 100, 1e30])
    gate = np.tanh(np.logaddexp(0, x))
    np.testing.assert_allclose(mish(jnp.array(x[:-1])), (x * gate)[:-1], rtol=1e-5, atol=1e-7)
    slope = gate + x * (1 - gate**2) * special.expit(x)
    np.testing.assert_allclose(jax.vmap(jax.grad(mish))(jnp.array(x)), slope, atol=1e-5)


def test_mish_differentiates_as_jaxs_does():
    assert_same_to_second_order(mish, jax.nn.mish, 3 * noise(50))


def test_layer_norm_differentiates_as_flaxs_does():
    params = {"params": {"scale": 1 + noise(6), "bias": noise(7)[1:]}}
    theirs = nn.LayerNorm(epsilon=1e-5).apply
    assert_same_to_second_order(LayerNorm().apply, theirs, params, 2 + noise(4, 6))


@pytest.mark.parametrize("size", [8, WIDE])
@pytest.mark.parametrize("rows", [1, 5])
def test_a_layer_given_parts_is_flaxs_on_their_concatenation(size, rows):
    def theirs(params, parts):
        whole = jnp.concatenate([jnp.broadcast_to(parts[0], (5, size)), parts[1]], axis=1)
        return nn.Dense(3).apply(params, whole)

    params = {"params": {"kernel": noise(size + 2, 3) / size, "bias": noise(3)}}
    assert_same_to_second_order(Dense(3).apply, theirs, params, (noise(rows, size), noise(5, 2)))


def test_mish_has_its_second_derivative_at_every_size():
    x = jnp.linspace(-30, 30, 121)
    expected = jax.vmap(jax.hessian(lambda x: x * jnp.tanh(jax.nn.softplus(x))))(x)
    np.testing.assert_allclose(jax.vmap(jax.hessian(mish))(x), expected, atol=2e-5)
