"""A plan as the registry holds it, and how two of them differ."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from levergate.sources import digest

_DIGEST = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Terms:
    """Each part maps names to plain values, or to digests where the values are long."""

    protocol: dict[str, Any]  # the arms, tasks, seeds and steps, as the gate file states them
    budgets: dict[str, Any]  # what the profile makes of each task
    code: dict[str, Any]  # the levers' modules, and the resolved settings
    assertions: dict[str, Any]  # the tests, all that they use, and what else judges the runs

    @property
    def design(self) -> str:
        """Changes whenever other runs would be needed, whatever the code."""
        return digest([self.protocol, self.budgets])

    def edits(self, new: "Terms", *parts: str) -> list[str]:
        found = [it for part in parts for it in _edits(getattr(self, part), getattr(new, part))]
        return list(dict.fromkeys(found))


def _edits(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    edits = []
    for name in {**old, **new}:
        if name not in old or name not in new:
            edits.append(f"{name} was {'removed' if name in old else 'added'}")
        elif old[name] != new[name]:
            hidden = _DIGEST.fullmatch(str(old[name])) or _DIGEST.fullmatch(str(new[name]))
            edits.append(
                f"{name} changed" if hidden else f"{name} was {old[name]}, and is {new[name]}"
            )
    return edits
