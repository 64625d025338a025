"""The tests that the harness adds, and the link from any test to its experiment."""

import ast
import inspect
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

from levergate.errors import LevergateError
from levergate.measure import Measure
from levergate.sources import canonical, digest
from levergate.trial import Check, Trial

LINK = pytest.StashKey[tuple[Trial, Check]]()
MEASURES_GIVEN = pytest.StashKey[list[Measure]]()


class _AddedItem(pytest.Item):
    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class LivenessItem(_AddedItem):
    """The mechanism check that every lever gets."""

    def runtest(self) -> None:
        if dead := self.stash[LINK][0].evidence.dead:
            raise AssertionError(dead)


class BrokenItem(_AddedItem):
    """Stands for an experiment that could not be built, so that the others still run."""

    def runtest(self) -> None:
        raise LevergateError(self.stash[LINK][0].error)


def link(item: pytest.Item, trial: Trial, check: Check) -> pytest.Item:
    trial.checks.append(check)
    item.stash[LINK] = trial, check
    item.extra_keyword_matches.add(trial.name)
    return item


def arguments_of(function: pytest.Function) -> list[str]:
    return list(inspect.signature(function.obj).parameters)


def check_of(function: pytest.Function, name: str) -> Check:
    parameters = function.callspec.params if hasattr(function, "callspec") else {}

    def rehearse(measures: Mapping[str, Measure]) -> bool | None:
        known: dict[str, Any] = {**parameters, **measures}
        if not set(arguments_of(function)) <= set(known):
            return None  # it needs a fixture that only pytest can make
        try:
            function.obj(**{name: known[name] for name in arguments_of(function)})
        except (Exception, pytest.fail.Exception, pytest.skip.Exception):
            return False
        return True

    source = textwrap.dedent(inspect.getsource(function.obj))
    return Check(
        name=name,
        kind="mechanism" if function.get_closest_marker("mechanism") else "gate",
        source=source.strip(),
        digest=digest(canonical(ast.parse(source))),
        rehearse=rehearse,
    )
