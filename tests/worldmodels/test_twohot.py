import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from worldmodels import twohot


def test_mass_is_split_between_the_two_nearest_bins():
    # symlog(x) = 0.25, a quarter of the way from bin 51 (0.2) to bin 52 (0.4).
    mass = twohot.encode(jnp.array(math.expm1(0.25)), bins=101, limit=10.0)
    expected = np.zeros(101)
    expected[51:53] = 0.75, 0.25
    np.testing.assert_allclose(mass, expected, atol=1e-5)


@pytest.mark.parametrize(("value", "edge"), [(1e9, 100), (-1e9, 0)])
def test_values_past_the_limit_go_to_the_edge_bin(value, edge):
    assert twohot.encode(jnp.array(value), 101, 10.0)[edge] == 1


def test_decoding_inverts_encoding():
    values = jnp.array([-900.0, -3.3, 0.0, 0.01, 7.0, 15_000.0])
    logits = jnp.log(twohot.encode(values, 101, 10.0))
    np.testing.assert_allclose(twohot.decode(logits, 10.0), values, rtol=1e-4, atol=1e-5)


def test_uniform_logits_cost_the_log_of_the_bin_count():
    assert twohot.cross_entropy(jnp.zeros(101), jnp.array(3.0), 10.0) == pytest.approx(
        math.log(101)
    )


def test_symexp_has_slope_one_at_zero():
    assert jax.grad(twohot.symexp)(0.0) == 1
