"""Finds lever plugins: the files in levers/, and the entry points of installed packages."""

import importlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from levergate.errors import LevergateError, explain, import_failure, short_path
from levergate.experiment import Experiment

ENTRY_POINT_GROUP = "levergate.levers"


@dataclass(frozen=True)
class Plugin:
    name: str
    module: str
    lever: type | None = None
    error: str | None = None  # why there is no lever


@dataclass(frozen=True)
class Unclaimed:
    """In a gate file: an experiment for every plugin that no other gate file tests.

    Attributes:
        base: The class that plugins extend.
        experiment: Builds the experiment from a lever with its default values.
    """

    base: type
    experiment: Callable[[Any], Experiment]

    def plugins(self, root: Path) -> Iterator[Plugin]:
        importlib.invalidate_caches()
        for path in sorted((root / "levers").glob("[!_.]*.py")):
            module = f"levers.{path.stem}"
            yield from self._load(
                path.stem,
                module,
                short_path(path),
                partial(importlib.import_module, module),
                root,
            )
        for point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda it: it.name):
            yield from self._load(point.name, point.module, point.value, point.load, root)

    def build(self, plugin: Plugin, root: Path) -> Experiment:
        if plugin.lever is None:
            raise LevergateError(plugin.error)
        try:
            lever = plugin.lever()
        except Exception as error:
            raise LevergateError(
                f"{plugin.module}: {plugin.lever.__name__}() failed: {explain(error)}. Give every "
                "field a default, or write a gate file for it."
            ) from error
        try:
            return self.experiment(lever)
        except Exception as error:
            raise LevergateError(explain(error, root)) from error

    def _load(
        self, name: str, module: str, place: str, load: Callable[[], Any], root: Path
    ) -> list[Plugin]:
        try:
            loaded = load()
        except (Exception, SystemExit) as error:
            return [Plugin(name, module, error=import_failure(error, place, root))]
        found = vars(loaded).values() if isinstance(loaded, ModuleType) else [loaded]
        levers = [
            each
            for each in dict.fromkeys(it for it in found if isinstance(it, type))
            if issubclass(each, self.base)
            and (each is loaded or each.__module__ == module)
            and not each.__name__.startswith("_")
        ]
        if not levers:
            base = self.base.__name__
            fault = (
                f"{place} defines no {base}. Write `class YourIdea({base}):`, or if it is shared "
                "code, start the file's name with an underscore."
            )
            return [Plugin(name, module, error=fault)]
        if len(levers) == 1:
            return [Plugin(name, module, levers[0])]
        return [Plugin(f"{name}.{_snake_case(it.__name__)}", module, it) for it in levers]


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
