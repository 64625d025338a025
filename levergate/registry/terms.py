"""A plan as the registry holds it, and how two of them differ."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_ARMS = ("baseline", "candidate", "agent")
_DIGEST = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Terms:
    """Each part maps names to plain values, or to digests where the values are long."""

    protocol: dict[str, Any]  # the arms, tasks, seeds and steps, as the gate file states them
    budgets: dict[str, Any]  # what the profile makes of each task
    code: dict[str, Any]  # the levers' modules, and the resolved settings
    assertions: dict[str, Any]  # the tests, all that they use, and what else judges the runs

    def edits(self, new: "Terms", *parts: str) -> list[str]:
        found = [it for part in parts for it in _edits(getattr(self, part), getattr(new, part))]
        return list(dict.fromkeys(found))


def _has_same_values(old: object, new: object) -> bool:
    """Whether two arms' labels differ only by fields that a lever has gained or lost.

    That is a change to its code, for which the pilots may vouch.
    """
    try:
        return _agree(*(ast.parse(str(it), mode="eval").body for it in (old, new)))
    except (SyntaxError, ValueError):
        return False


def _agree(old: ast.expr, new: ast.expr) -> bool:
    if not (isinstance(old, ast.Call) and isinstance(new, ast.Call)):
        return ast.dump(old) == ast.dump(new)
    before, after = ({it.arg: it.value for it in call.keywords} for call in (old, new))
    pairs = [(old.func, new.func), *zip(old.args, new.args, strict=False)]
    pairs += [(before[name], after[name]) for name in before.keys() & after.keys()]
    return len(old.args) == len(new.args) and all(_agree(*pair) for pair in pairs)


def _edits(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    edits = []
    for name in {**old, **new}:
        if name not in old or name not in new:
            edits.append(f"{name} was {'removed' if name in old else 'added'}")
        elif old[name] != new[name] and not (
            name in _ARMS and _has_same_values(old[name], new[name])
        ):
            hidden = _DIGEST.fullmatch(str(old[name])) or _DIGEST.fullmatch(str(new[name]))
            edits.append(
                f"{name} changed" if hidden else f"{name} was {old[name]}, and is {new[name]}"
            )
    return edits
