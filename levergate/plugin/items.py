"""The tests that the harness adds, and the link from any test to its experiment."""

import inspect
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

from levergate.checks import Check
from levergate.errors import LevergateError
from levergate.experiment import Design
from levergate.measure import MEASURES, Measure
from levergate.probing import Probes
from levergate.reach import Reach, is_projects
from levergate.rehearsal import Gate
from levergate.trial import Trial

LINK = pytest.StashKey[tuple[Trial, Check]]()
MEASURES_GIVEN = pytest.StashKey[list[Measure | Probes]]()


class _AddedItem(pytest.Item):
    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.name.partition('[')[0]}[{self.stash[LINK][0].name}]"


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


def check_of(function: pytest.Function, name: str) -> Check:
    source = textwrap.dedent(inspect.getsource(function.obj))
    return Check(
        name=name,
        kind="mechanism" if function.get_closest_marker("mechanism") else "gate",
        source=source.strip(),
        reach=_reach_of(function, name),
        call=_direct_call(function),
    )


def _reach_of(function: pytest.Function, name: str) -> dict[str, str]:
    reach = Reach(function.path, ignored=(Design, Trial))
    reach.add(name, function.obj)
    for argument, value in (
        function.callspec.params.items() if hasattr(function, "callspec") else ()
    ):
        reach.add(f"{argument} of {name}", value)
    for fixture, definitions in function._fixtureinfo.name2fixturedefs.items():
        for definition in definitions:
            if is_projects(definition.func):
                reach.add(f"the fixture {fixture}", definition.func)
    return reach.parts


def _direct_call(function: pytest.Function) -> Gate | None:
    """None if the test needs anything but the harness's fixtures and plain parameters."""
    marks = list(function.iter_markers("parametrize"))
    is_plain = hasattr(function, "callspec") and not any(it.kwargs.get("indirect") for it in marks)
    parameters = function.callspec.params if is_plain else {}
    arguments = list(inspect.signature(function.obj).parameters)
    if not set(arguments) <= {"pilot", *MEASURES, *parameters}:
        return None

    def call(fixtures: Mapping[str, Any]) -> bool:
        known = {**fixtures, **parameters}
        try:
            function.obj(**{name: known[name] for name in arguments})
        except (Exception, pytest.fail.Exception, pytest.skip.Exception):
            return False
        return True

    return call
