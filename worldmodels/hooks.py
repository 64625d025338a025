"""Calls a lever's hooks, and turns their faults into short errors that name the line."""

import difflib
import inspect
import traceback
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from levergate.errors import LevergateError, headline, short_path
from worldmodels.lever import Lever

HOOKS = tuple(name for name, hook in vars(Lever).items() if callable(hook) and name[0] != "_")
_TRACED_HINT = (
    "a traced value was used as a Python number. Use jnp.where, or declare the field with "
    "worldmodels.static(...)"
)


class MissingLeverError(LevergateError):
    """A hook or diagnostic asked for a lever that its arm lacks."""


def name_of(lever: Lever) -> str:
    return type(lever).__name__


def overrides(lever: Lever, hook: str) -> bool:
    return getattr(type(lever), hook) is not getattr(Lever, hook)


def having(levers: Iterable[Lever], hook: str) -> list[Lever]:
    return [lever for lever in levers if overrides(lever, hook)]


def diagnostics_of(lever: Lever) -> list[str]:
    members = inspect.getmembers(type(lever))
    return [name for name, member in members if hasattr(member, "is_diagnostic")]


def own_key(lever: Lever, levers: Iterable[Lever], key: jax.Array) -> jax.Array:
    """A stream named after the lever's family, so that adding a lever moves no other's, and a
    subclass draws what its parent would."""
    family = _family(lever)
    siblings = [name_of(it) for it in levers if _family(it) == family]
    name = f"{family} {siblings.index(name_of(lever))}"
    return jax.random.fold_in(key, zlib.crc32(name.encode()))


def _family(lever: Lever) -> str:
    return next((it.__name__ for it in type(lever).__mro__ if Lever in it.__bases__), "")


def check_spelling(lever: Lever) -> None:
    """A misspelt hook would never be called, and the lever would be judged without it."""
    unused = [hook for hook in HOOKS if not overrides(lever, hook)]
    for name, _ in inspect.getmembers(type(lever), inspect.isfunction):
        close = difflib.get_close_matches(name.lower(), unused, n=1, cutoff=0.8)
        if close and name[0] != "_" and name not in (*HOOKS, *diagnostics_of(lever)):
            cause = f"is not a hook: did you mean {close[0]}? If not, call it _{name}"
            raise LevergateError(fault(lever, name, cause))


def fault(lever: Lever, hook: str, cause: str, line: int | None = None) -> str:
    code = inspect.unwrap(getattr(type(lever), hook)).__code__
    place = f"{short_path(code.co_filename)}:{line or code.co_firstlineno}"
    return f"{place}: {name_of(lever)}.{hook} {cause}"


@contextmanager
def blame(lever: Lever, hook: str) -> Iterator[None]:
    """Report whatever goes wrong inside as a fault of this hook."""
    try:
        yield
    except MissingLeverError as error:
        if error.__cause__:  # an inner hook has been named already
            raise
        raise MissingLeverError(fault(lever, hook, f"failed: {error}")) from error
    except LevergateError:
        raise
    except Exception as error:
        file = inspect.unwrap(getattr(type(lever), hook)).__code__.co_filename
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        cause = headline(error)
        if isinstance(error, jax.errors.ConcretizationTypeError):
            cause = _TRACED_HINT
        line = lines[-1] if lines else None
        raise LevergateError(fault(lever, hook, f"failed: {cause}", line)) from error


def call(lever: Lever, hook: str, *arguments: Any, returns: type = object) -> Any:
    with blame(lever, hook):
        result = getattr(lever, hook)(*arguments)
    if not isinstance(result, returns):
        cause = f"must return {returns.__name__}, not {type(result).__name__}"
        raise LevergateError(fault(lever, hook, cause))
    return result


def count(lever: Lever, hook: str, argument: Any) -> int | None:
    """For the hooks that return a positive whole number, or None for the default."""
    result = call(lever, hook, argument)
    if result is not None and not (isinstance(result, Integral) and int(result) > 0):
        raise LevergateError(fault(lever, hook, f"must return a positive int, not {result!r}"))
    return None if result is None else int(result)


def _shapes(tree: Any) -> Any:
    return jax.tree.map(lambda leaf: list(jnp.shape(leaf)), tree)


def conform(lever: Lever, hook: str, result: Any, like: Any, wanted: str) -> Any:
    """`result` in the dtypes of `like`, whose structure and shapes it must have."""
    with blame(lever, hook):
        result = jax.tree.map(jnp.asarray, result)
    if _shapes(result) != _shapes(like):
        got = "None" if result is None else f"shape {_shapes(result)}"
        raise LevergateError(fault(lever, hook, f"returned {got}; it must return {wanted}"))
    for new, old in zip(jax.tree.leaves(result), jax.tree.leaves(like), strict=True):
        if not np.can_cast(new.dtype, jnp.result_type(old), "same_kind"):
            cause = (
                f"returned {new.dtype} in place of {jnp.result_type(old)}: start it as 0.0, not 0"
            )
            raise LevergateError(fault(lever, hook, cause))
    return jax.tree.map(lambda new, old: new.astype(jnp.result_type(old)), result, like)


def scalar(lever: Lever, hook: str, *arguments: Any) -> jax.Array:
    result = call(lever, hook, *arguments)
    value: jax.Array = conform(lever, hook, result, 0.0, "a scalar, such as a mean")
    return value


def next_state(lever: Lever, hook: str, argument: Any) -> Any:
    state = argument.model[lever].state
    wanted = f"a state shaped as in init: {_shapes(state)}"
    return conform(lever, hook, call(lever, hook, argument), state, wanted)
