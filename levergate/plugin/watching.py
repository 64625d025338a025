"""Notes the values that a test reads from its fixtures, whether it then passes or fails.

pytest explains only failures. Its hook for passing assertions needs a project-wide setting, and is
silently left out of any file that was compiled without it.
"""

import inspect
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from functools import wraps
from numbers import Real
from types import MethodType
from typing import Any

from levergate.measure import Measure
from levergate.pilot import Pilot, PilotArm
from levergate.probing import Across
from levergate.report.effects import stated_effect
from levergate.report.formats import score
from levergate.stats.results import Result

Seen = dict[str, str]
"""{an expression as the test wrote it: its value in words}"""

_WATCHED = Measure | Pilot | PilotArm | Across


def watch(value: Any, path: str, seen: Seen) -> Any:
    """`value`, or a stand-in that behaves alike and adds what is read from it to `seen`."""
    if isinstance(value, _WATCHED):
        return _Watched(value, path, seen)
    if isinstance(value, list) and value and isinstance(value[0], _WATCHED):
        return [watch(each, f"{path}[{at}]", seen) for at, each in enumerate(value)]
    _note(value, path, seen)
    return value


class _Watched:
    def __init__(self, target: Any, path: str, seen: Seen) -> None:
        self._target, self._path, self._seen = target, path, seen

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._target)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._target, name)
        if inspect.ismethod(value):
            return self._method(value)
        return watch(value, f"{self._path}.{name}", self._seen)

    def __getitem__(self, key: Any) -> Any:
        return watch(self._target[key], f"{self._path}[{key!r}]", self._seen)

    def __bool__(self) -> bool:
        return bool(self._target)

    def __repr__(self) -> str:
        return repr(self._target)

    def _method(self, method: Any) -> MethodType:
        """Bound, since pytest's explanations give only the name of a method."""

        @wraps(method)
        def call(_: object, *args: Any, **options: Any) -> Any:
            written = [*map(repr, args), *(f"{name}={it!r}" for name, it in options.items())]
            path = f"{self._path}.{method.__name__}({', '.join(written)})"
            answer = watch(method(*args, **options), path, self._seen)
            if isinstance(self._target, Measure) and method.__name__ in ("wins", "solves_more"):
                asked = inspect.signature(method).bind(*args, **options).arguments
                self._seen[path] += f": {_grounds(self._target, asked)}"
            return answer

        return MethodType(call, self)


def _grounds(measure: Measure, asked: Mapping[str, Any]) -> str:
    """What a claim was decided on."""
    comparison = measure.comparison
    if "above" in asked:
        return "; ".join(
            f"{task} {it.candidate} of {it.n_candidate} against {it.baseline} of {it.n_baseline}"
            for task, it in comparison.solved(asked["above"]).items()
        )
    judged = comparison if asked.get("by") is None else comparison.at(asked["by"])
    if asked.get("on") is None:
        grounds = _result_text(judged.overall)
    else:
        grounds = ", ".join(f"{task} {it.verdict}" for task, it in judged.tasks.items())
    return " ".join([f"{grounds}.", *judged.notes])


def _note(value: object, path: str, seen: Seen) -> None:
    if isinstance(value, Result):
        seen[path] = _result_text(value)
    elif isinstance(value, Mapping):
        for key, each in value.items():
            _note(each, f"{path}[{key!r}]", seen)
    elif is_dataclass(value) and type(value).__module__.startswith("levergate."):
        seen[path] = repr(value)
    elif isinstance(value, float):
        seen[path] = f"{value:.6g}"
    elif isinstance(value, list) and all(isinstance(each, Real) for each in value):
        seen[path] = f"[{', '.join(f'{each:.4g}' for each in value)}]"
    elif value is None or isinstance(value, Real | str):
        seen[path] = repr(value)


def _result_text(result: Result) -> str:
    effect = stated_effect(asdict(result))
    means = f"{score(result.candidate)} against {score(result.baseline)}, " * (not result.relative)
    return f"{means}{effect.text}, {effect.verdict} at a margin of {effect.margin_text}"
