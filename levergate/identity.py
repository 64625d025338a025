"""What makes two arms, or two runs, the same."""

import inspect
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from levergate.arm import Arm
from levergate.errors import LevergateError, short_path
from levergate.sources import is_installed


def _values(record: Any) -> dict[str, Any]:
    return {spec.name: getattr(record, spec.name) for spec in fields(record)}


def spell(value: Any) -> str:
    """A value as code would write it, the same in every process. Equal text is equal behaviour."""
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, float):
        return repr(float(value))
    if value is None or isinstance(value, int | str):
        return repr(value)
    if isinstance(value, tuple):
        kind = "" if type(value) is tuple else type(value).__name__
        return f"{kind}({', '.join(map(spell, value))}{',' * (len(value) == 1)})"
    if is_dataclass(value) and not isinstance(value, type):
        values = _values(value)
        if undeclared := sorted(set(getattr(value, "__dict__", ())) - set(values)):
            raise TypeError(f"its attribute {undeclared[0]!r} is not a dataclass field")
        arguments = ", ".join(f"{name}={spell(each)}" for name, each in values.items())
        return f"{type(value).__name__}({arguments})"
    name = getattr(value, "__qualname__", "<")
    if callable(value) and "<" not in name and not inspect.ismethod(value):
        return f"{value.__module__}.{name}"
    raise TypeError(
        f"a field holds a {type(value).__name__}. Use numbers, strings, tuples, frozen "
        "dataclasses or module-level functions"
    )


def file_of(lever: Any) -> str:
    return short_path(inspect.getfile(type(lever)))


def lever_label(lever: Any) -> str:
    try:
        return spell(lever)
    except TypeError as error:
        raise LevergateError(f"{file_of(lever)}: {type(lever).__name__}: {error}.") from error


def arm_label(arm: Arm) -> str:
    description = arm.describe()
    return f"{description.agent}({', '.join(map(lever_label, description.levers))})"


def code_of(arm: Arm) -> Iterator[Any]:
    """The classes and functions whose source decides what an arm does."""
    yield type(arm)
    pending = list(arm.describe().levers)
    while pending:
        value = pending.pop()
        if isinstance(value, tuple):
            pending += (*value, type(value))
        elif isinstance(value, Enum):
            pending.append(type(value))
        elif is_dataclass(value) and not isinstance(value, type):
            yield type(value)
            pending += _values(value).values()
        elif callable(value) and not _is_from_a_library(value):
            yield value


def _is_from_a_library(definition: Any) -> bool:
    file = getattr(inspect.getmodule(definition), "__file__", None)
    return file is None or is_installed(Path(file))
