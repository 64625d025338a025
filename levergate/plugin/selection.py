"""Which files are gate files, which experiments are selected, and the order of their tests."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import pytest

from levergate.campaign import Campaign
from levergate.errors import short_path, suggestion
from levergate.plugin.collection import GateFile
from levergate.plugin.items import LINK
from levergate.plugin.options import make_campaign
from levergate.plugin.proofreading import proofread
from levergate.sources import packages_imported_by
from levergate.trial import Trial

_DECLARATION = re.compile(rb"\b(Experiment|Study|Unclaimed)\(")
_TEST = re.compile(rb"^ *def test_", re.MULTILINE)


def campaign_root(path: Path, config: pytest.Config) -> Path | None:
    """Of the campaign in whose gates/ folder this path is."""
    for folder in (it.parent for it in (path, *path.parents) if it.name == "gates"):
        conftest = folder / "conftest.py"
        turns_on = conftest.is_file() and b"levergate.plugin" in conftest.read_bytes()
        if turns_on or folder == config.rootpath:
            return folder
    return None


class Selection:
    def __init__(self, config: pytest.Config) -> None:
        self.campaign: Campaign | None = None  # None in a session with no gate file
        self.selected: list[Trial] = []
        self.gated: list[Trial] = []  # those with a gate selected
        self._config = config
        self._made: dict[Path, GateFile] = {}
        self._files: dict[Path, GateFile] = {}  # those collected

    def pytest_pycollect_makemodule(self, module_path: Path, parent: Any) -> GateFile | None:
        if (root := campaign_root(module_path, self._config)) is None:
            return None
        if module_path not in self._made:
            campaign = self._campaign_at(root)
            self._made[module_path] = GateFile.from_parent(
                parent, path=module_path, campaign=campaign
            )
        return self._made[module_path]

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if file := metafunc.definition.getparent(GateFile):
            file.parametrize(metafunc)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        if isinstance(collector, GateFile) and not self._config.option.collectonly:
            collector.campaign.runner.warm_up(packages_imported_by(collector.path))
        report = yield
        if isinstance(collector, GateFile) and collector.nodes is not None:
            self._files[collector.path] = collector
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """After any selection: all mechanism checks first, and no gate without its own."""
        yield
        links = [item.stash[LINK] for item in items if LINK in item.stash]
        self.selected = list(dict.fromkeys(trial for trial, _ in links))
        self.gated = list(dict.fromkeys(trial for trial, check in links if check.kind == "gate"))
        chosen = set(items)
        first = {
            item: None
            for file in self._files.values()
            for item in file.items
            if LINK in item.stash and item.stash[LINK][1].kind == "mechanism"
            if item in chosen or item.stash[LINK][0] in self.gated
        }
        rest = [item for item in items if item not in first]
        if self._config.option.gate_pilot:
            self._config.hook.pytest_deselected(items=[it for it in rest if LINK in it.stash])
            rest = [item for item in rest if LINK not in item.stash]
        items[:] = [*first, *_by_experiment(rest)]
        self._refuse_shared_names()
        self._refuse_faulty_tests()

    def pytest_report_collectionfinish(self, items: Sequence[pytest.Item]) -> list[str]:
        if self.campaign is None:
            return []
        lines = [
            f"{short_path(path)} is not run: a gate file's name must start with test_."
            for path in sorted((self.campaign.root / "gates").rglob("*.py"))
            if self._is_overlooked(path)
        ]
        names = [trial.name for file in self._files.values() for trial in file.trials]
        if (keyword := self._config.option.keyword) and names and not items:
            advice = suggestion(keyword, names) or f" There are {', '.join(sorted(names))}."
            lines.append(f"-k {keyword!r} selects no experiment.{advice}")
        return lines

    def _is_overlooked(self, path: Path) -> bool:
        """Whether it has an experiment and tests, under a name that pytest does not collect."""
        if path in self._made or any(map(path.match, self._config.getini("python_files"))):
            return False
        source = path.read_bytes() if path.is_file() else b""
        return bool(_DECLARATION.search(source) and _TEST.search(source))

    def _refuse_faulty_tests(self) -> None:
        """Selected or not, since all of an experiment's tests lock with it."""
        for item in (item for file in self._files.values() for item in file.items):
            may_skip = item.get_closest_marker("skip") or item.get_closest_marker("skipif")
            if LINK in item.stash and isinstance(item, pytest.Function) and not may_skip:
                trial, check = item.stash[LINK]
                trial.error = trial.error or proofread(item, trial, check)

    def _refuse_shared_names(self) -> None:
        trials = [trial for file in self._files.values() for trial in file.trials]
        names = Counter(trial.name.casefold() for trial in trials)
        for trial in trials:
            if names[trial.name.casefold()] > 1:
                trial.error = f"{short_path(trial.file)}: another experiment is named {trial.name}."

    def _campaign_at(self, root: Path) -> Campaign:
        if self.campaign is None:
            self.campaign = make_campaign(self._config, root)
            if str(root) not in sys.path:  # so that levers/ imports, here and in the workers
                sys.path.insert(0, str(root))
        if root != self.campaign.root:
            raise pytest.UsageError(f"Run one campaign at a time: {self.campaign.root} or {root}.")
        return self.campaign


def _by_experiment(items: list[pytest.Item]) -> list[pytest.Item]:
    """Each experiment's gates together, so that it does not wait for another's seeds."""
    groups: dict[object, list[pytest.Item]] = {}
    for item in items:
        groups.setdefault(item.stash[LINK][0] if LINK in item.stash else item, []).append(item)
    return [item for group in groups.values() for item in group]
