"""The probes on trained seeds: how they are run, and how a test sees their results."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from levergate.arm import Arm, Setting
from levergate.errors import LevergateError
from levergate.identity import spell
from levergate.jobs import Diagnosis
from levergate.sources import digest

if TYPE_CHECKING:
    from levergate.probes import Thresholds

Result = dict[str, Any]
"""`Criterion.to_json()`"""


def probing(thresholds: Thresholds | None) -> Diagnosis:
    return Diagnosis(digest([_code(), spell(thresholds)]), partial(_probe, thresholds))


@cache
def _code() -> str:
    """Stored results are those of one version of the probes."""
    paths = sorted(Path(__file__).with_name("probes").glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def _probe(thresholds: Thresholds | None, arm: Arm, setting: Setting, folder: Path) -> Result:
    from levergate.probes import Thresholds, probe  # slow to import

    rollouts = probeable(arm).rollouts(setting, folder)
    return probe(rollouts, thresholds or Thresholds()).to_json()


def probeable(arm: Arm) -> Any:
    """The arm, if it has `rollouts`, which the protocol leaves optional."""
    if not hasattr(arm, "rollouts"):
        raise LevergateError(
            f"{arm.describe().agent} has no latent to probe. Save its arrays for `levergate probe`."
        )
    return arm


def agreed_verdict(results: Iterable[Result]) -> str:
    verdicts = {result["verdict"] for result in results}
    return verdicts.pop() if len(verdicts) == 1 else "inconclusive"


class Across:
    """One part of every seed's result. A figure is their mean, and anything else must agree."""

    def __init__(self, parts: Sequence[Any], path: str) -> None:
        self._parts, self._path = parts, path

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._parts[0]:
            raise LevergateError(f"{self} has no {name!r}; it has {', '.join(self._parts[0])}.")
        return _combined([part[name] for part in self._parts], f"{self}.{name}")

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __bool__(self) -> bool:
        raise LevergateError(f"{self} is neither true nor false. Assert on a part of it.")

    def __repr__(self) -> str:
        return self._path


class Probes(Across):
    """`probes.verdict`, `probes.c1.r2` and so on; `probes[task]` narrows it, as does `.seeds`."""

    def __init__(self, tasks: Mapping[str, Sequence[Result]], path: str = "probes") -> None:
        super().__init__([result for each in tasks.values() for result in each], path)
        self._tasks, self.was_read = tasks, False

    @property
    def verdict(self) -> str:
        """Inconclusive unless every seed has the same."""
        self.was_read = True
        return agreed_verdict(self._parts)

    @property
    def seeds(self) -> list[Across]:
        self.was_read = True
        return [Across([part], f"{self}.seeds[{at}]") for at, part in enumerate(self._parts)]

    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__(name)
        self.was_read = True
        return found

    def __getitem__(self, task: str) -> Probes:
        if task not in self._tasks:
            raise LevergateError(f"No probes on {task!r}. The tasks are {', '.join(self._tasks)}.")
        self.was_read = True
        return Probes({task: self._tasks[task]}, f"{self}[{task!r}]")


def _combined(values: list[Any], path: str) -> Any:
    """What is undecided fails the test, so that neither it nor its negation can pass."""
    first = values[0]
    if None in values:
        raise AssertionError(
            f"{path} is inconclusive or absent on {values.count(None)} of the runs"
        )
    if isinstance(first, dict):
        return Across(values, path)
    if isinstance(first, list) and first and isinstance(first[0], dict):
        columns = enumerate(zip(*values, strict=True))
        return [Across(column, f"{path}[{at}]") for at, column in columns]
    if all(value == first for value in values):
        return first
    if isinstance(first, int | float) and not isinstance(first, bool):
        return fmean(values)
    raise AssertionError(f"{path} differs between the runs: {', '.join(map(str, values))}")
