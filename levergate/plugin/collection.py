"""Collects a gate file: each of its tests once for each experiment, after a liveness check."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from levergate.errors import LevergateError, explain, short_path
from levergate.plugin import declarations
from levergate.plugin.items import BrokenItem, LivenessItem, check_of, link
from levergate.trial import Campaign, Check, Trial

# The fixture through which a test is repeated for each experiment.
TRIAL_FIXTURE = "gate_trial"
LIVENESS = "test_lever_is_live"


class GateFile(pytest.Module):
    def __init__(self, *, campaign: Campaign, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.campaign = campaign
        self.trials: list[Trial] = []
        self.items: list[pytest.Item] = []  # selected or not
        self._has_ids = False

    def collect(self) -> list[pytest.Item]:
        try:
            self._declare(self._import())
            self.items = (
                self._collect_checks() if self._is_gated else list(_leaves(super().collect()))
            )
        except LevergateError as error:
            if self.config.option.collectonly:
                raise self.CollectError(str(error)) from error
            name = declarations.stem_of(self.path)
            self.trials = [Trial(self.campaign, name, self.path, error=str(error))]
            self._has_ids, self.items = False, []
        broken = [
            link(self._add(BrokenItem, "import", trial), trial, Check("import", "mechanism"))
            for trial in self.trials
            if trial.error
        ]
        self.items = broken + self.items
        return self.items

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        trials = [trial for trial in self.trials if trial.experiment]
        if mark := metafunc.definition.get_closest_marker("experiment"):
            trials = [it for it in trials if it.experiment in mark.args or it.name in mark.args]
            if not trials or len(trials) < len(mark.args):
                raise LevergateError(
                    f"{short_path(self.path)}: the experiment mark on {metafunc.definition.name} "
                    "must name experiments of this file."
                )
        if self._has_ids:
            ids = [trial.name for trial in trials]
            metafunc.parametrize(TRIAL_FIXTURE, trials, ids=ids, indirect=True)

    def _import(self) -> ModuleType:
        try:
            module: ModuleType = self.obj
        except (Exception, SystemExit) as error:
            cause = error.__cause__ if isinstance(error, self.CollectError) else None
            message, place = explain(cause or error, self.campaign.root), short_path(self.path)
            raise LevergateError(
                message if message.startswith(place) else f"{place} failed to import: {message}"
            ) from error
        return module

    def _declare(self, module: ModuleType) -> None:
        self.trials = declarations.declared_trials(self.campaign, module, self.path)
        unclaimed = declarations.unclaimed_in(module)
        for each in unclaimed:
            self.trials += declarations.plugin_trials(
                self.campaign, each, self.path, self._others()
            )
        self._has_ids = bool(unclaimed) or len(self.trials) > 1
        self._is_gated = bool(unclaimed or self.trials)

    def _others(self) -> dict[Path, ModuleType | None]:
        others: dict[Path, ModuleType | None] = {}
        for path in sorted(set((self.campaign.root / "gates").rglob("test_*.py")) - {self.path}):
            file = GateFile.from_parent(self.session, path=path, campaign=self.campaign)
            try:
                others[path] = file._import()
            except (LevergateError, pytest.skip.Exception):
                others[path] = None
        return others

    def _collect_checks(self) -> list[pytest.Item]:
        trials = [trial for trial in self.trials if trial.experiment]
        if not trials:
            return []
        items = []
        for trial in trials:
            if not trial.is_post_hoc:
                item = self._add(LivenessItem, LIVENESS, trial)
                item.add_marker("mechanism")
                items.append(link(item, trial, Check(LIVENESS, "mechanism")))
        if self._has_ids:
            self.add_marker(pytest.mark.usefixtures(TRIAL_FIXTURE))
        for item in _leaves(super().collect()):
            if isinstance(item, pytest.Function):
                trial = item.callspec.params[TRIAL_FIXTURE] if self._has_ids else trials[0]  # type: ignore[assignment]
                link(item, trial, check_of(item, self._check_name(item, trial)))
            items.append(item)
        return items

    def _check_name(self, item: pytest.Function, trial: Trial) -> str:
        """Without the experiment's id, so that adding an experiment to the file renames nothing."""
        name = item.nodeid.partition("::")[2]
        if not self._has_ids:
            return name
        function, _, ids = name.removesuffix("]").partition("[")
        own = trial.name.encode("unicode_escape").decode()
        rest = f"-{ids}-".replace(f"-{own}-", "-", 1)[1:-1]
        return f"{function}[{rest}]" if rest else function

    def _add(self, kind: type[pytest.Item], name: str, trial: Trial) -> pytest.Item:
        return kind.from_parent(self, name=f"{name}[{trial.name}]" if self._has_ids else name)


def _leaves(nodes: Iterable[pytest.Item | pytest.Collector]) -> Iterator[pytest.Item]:
    for node in nodes:
        yield from [node] if isinstance(node, pytest.Item) else _leaves(node.collect())
