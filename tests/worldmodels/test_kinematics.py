import jax
import jax.numpy as jnp

from worldmodels import kinematics


def test_quaternions_multiply_by_hamiltons_rule_and_mjx_is_left_as_it_was():
    from mujoco.mjx._src import math

    before = math.quat_mul
    with kinematics.unfused():
        product = jax.jit(math.quat_mul)(jnp.array([1.0, 2, 3, 4]), jnp.array([5.0, 6, 7, 8]))
    assert product.tolist() == [-60, 12, 30, 24]
    assert math.quat_mul is before
