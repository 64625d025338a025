"""Lets `jax.jit` trace the float fields of a record, so that arms which differ only in a
coefficient share one compiled program."""

from dataclasses import field, fields
from typing import Any, TypeVar

import jax

T = TypeVar("T")
_TRACED = (float, jax.Array, jax.ShapeDtypeStruct)


def static(default: T) -> T:
    """Declare a float field that is compiled in, for use in `if` statements and shapes."""
    return field(default=default, metadata={"static": True})


def trace_floats(cls: type[T]) -> type[T]:
    """Register a dataclass as a pytree whose leaves are its floats. All else is structure."""

    def flatten(record: Any) -> tuple[list[Any], Any]:
        traced: dict[str, Any] = {}
        fixed: dict[str, Any] = {}
        for spec in fields(record):
            value = getattr(record, spec.name)
            is_leaf = isinstance(value, _TRACED) and not spec.metadata.get("static")
            (traced if is_leaf else fixed)[spec.name] = value
        return list(traced.values()), (tuple(traced), tuple(fixed.items()))

    def unflatten(structure: Any, leaves: Any) -> T:
        names, fixed = structure
        # Skips __post_init__, whose checks would fail on tracers.
        record = object.__new__(cls)
        vars(record).update(fixed, **dict(zip(names, leaves, strict=True)))
        return record

    jax.tree_util.register_pytree_node(cls, flatten, unflatten)
    return cls
