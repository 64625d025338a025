"""The value-coupling graph: which entities' states matter jointly."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

_STATES_AT_ONCE = 16


def coupling(function: Callable[[Array], Array], states: Array) -> Array:
    """w_ij = E‖∂²f/∂s_i∂s_j‖_F over `states` [sample, entity, feature], with a zero diagonal."""

    def norms(state: Array) -> Array:
        return jnp.sqrt(jnp.sum(jax.hessian(function)(state) ** 2, axis=(1, 3)))

    weights: Array = jax.lax.map(norms, states, batch_size=_STATES_AT_ONCE).mean(axis=0)
    return weights * (1 - jnp.eye(len(weights)))
