"""Counts floating-point operations in traced programs.

XLA's own cost analysis counts the body of a scan once, whatever its length, so it is not used.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.extend.core import jaxprs_in_params
from jax.interpreters.partial_eval import dce_jaxpr

from worldmodels import learner, loop
from worldmodels.loop import Training
from worldmodels.planner import planner_of
from worldmodels.profiles import Schedule
from worldmodels.replay import Steps

_ARITHMETIC = """
abs add add_any atan2 cos cumsum div erf erf_inv exp exp2 expm1 integer_pow log log1p logistic max
min mul neg pow reduce_max reduce_min reduce_prod reduce_sum rsqrt sin sort sqrt square sub tanh
top_k
"""
_ONE_AN_ELEMENT = frozenset(_ARITHMETIC.split())


class Count(NamedTuple):
    products: int  # of matrices and convolutions, at two for each multiply-add
    others: int  # one for each element


def count(function: Callable[..., Any], *arguments: Any) -> Count:
    """Unused results cost nothing, a branch its dearest side, and a while loop one pass."""
    program = jax.make_jaxpr(function)(*arguments).jaxpr
    return _count(dce_jaxpr(program, True)[0])


def of_run(state: Training, schedule: Schedule) -> dict[str, float]:
    """What a whole run spends on learning and on acting, evaluations included, less physics."""
    leaves, structure = jax.tree.flatten(jax.eval_shape(lambda it: it, state))
    update, observe, explore, exploit = _parts(structure, tuple(leaves))
    planned = schedule.decisions - schedule.random_decisions
    evaluated = schedule.evaluations * schedule.episodes * schedule.episode_decisions
    return {
        "learning": float(update * schedule.updates),
        "acting": float(observe * schedule.decisions + explore * planned + exploit * evaluated),
    }


@cache
def _parts(structure: Any, shapes: tuple[Any, ...]) -> list[int]:
    def update(state: Training) -> Any:
        return learner.update(state.learner, state.replay, state.age, state.streams[0])

    def observe(state: Training) -> Any:
        step = Steps(*(ring[0] for ring in state.replay.steps))
        return loop.show_levers(state, state.learner.model, step, state.age)

    def act(explore: bool) -> Callable[[Training], Any]:
        def decide(state: Training) -> Any:
            model = state.learner.model
            latent = model.encode(state.outcome.observation)
            return planner_of(model).act(latent, state.memory, state.streams[0], explore)

        return decide

    state = jax.tree.unflatten(structure, shapes)
    return [sum(count(part, state)) for part in (update, observe, act(True), act(False))]


def _count(program: Any) -> Count:
    counts = [_cost(equation) for equation in program.eqns]
    return Count(sum(it.products for it in counts), sum(it.others for it in counts))


def _cost(equation: Any) -> Count:
    name, params = equation.primitive.name, equation.params
    if inner := [_count(each) for each in jaxprs_in_params(params)]:
        if name == "cond":
            return max(inner, key=sum)
        passes = params["length"] if name == "scan" else 1
        return Count(*(passes * sum(kind) for kind in zip(*inner, strict=True)))
    inputs = [each.aval for each in equation.invars]
    if name == "dot_general":
        (contracted, _), _ = params["dimension_numbers"]
        depth = math.prod(inputs[0].shape[axis] for axis in contracted)
        return Count(2 * depth * equation.outvars[0].aval.size, 0)
    if name == "conv_general_dilated":
        depth = inputs[1].size // inputs[1].shape[params["dimension_numbers"].rhs_spec[0]]
        return Count(2 * depth * equation.outvars[0].aval.size, 0)
    if name in _ONE_AN_ELEMENT and jnp.issubdtype(inputs[0].dtype, jnp.floating):
        return Count(0, max(each.size for each in (*inputs, equation.outvars[0].aval)))
    return Count(0, 0)
