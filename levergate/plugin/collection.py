"""Collects a gate file: each of its tests once for each experiment, after a liveness check."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from levergate.campaign import Campaign
from levergate.checks import Check
from levergate.errors import LevergateError, import_failure, short_path
from levergate.plugin import declarations
from levergate.plugin.items import BrokenItem, LivenessItem, check_of, link
from levergate.trial import Trial

# The fixture through which a test is repeated for each experiment.
TRIAL_FIXTURE = "gate_trial"
LIVENESS = "test_lever_is_live"

Node = pytest.Item | pytest.Collector


class GateFile(pytest.Module):
    def __init__(self, *, campaign: Campaign, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.campaign = campaign
        self.trials: list[Trial] = []
        self.items: list[pytest.Item] = []  # selected or not
        self.nodes: list[Node] | None = None  # None until collected, which --lf may skip
        self._has_ids = False

    def collect(self) -> list[Node]:
        if self.nodes is None:  # pytest collects a file again if it is named twice
            try:
                nodes = self._collect_checks(self._import())
            except LevergateError as error:
                if self.config.option.collectonly:
                    raise self.CollectError(str(error)) from error
                name = declarations.stem_of(self.path)
                self.trials = [Trial(self.campaign, name, self.path, error=str(error))]
                self._has_ids, nodes = False, []
                self.campaign.broken.add(self.path)
            self.campaign.collected[self.path] = {trial.name for trial in self.trials}
            broken = [
                link(self._add(BrokenItem, "import", trial), trial, Check("import", "mechanism"))
                for trial in self.trials
                if trial.error
            ]
            self.nodes = [*broken, *nodes]
            self.items = list(_leaves(self.nodes))
        return list(self.nodes)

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
            message = import_failure(cause or error, short_path(self.path), self.campaign.root)
            raise LevergateError(message) from error
        return module

    def _declare(self, module: ModuleType) -> None:
        self.trials = declarations.declared_trials(self.campaign, module, self.path)
        unclaimed = declarations.unclaimed_in(module)
        for each in unclaimed:
            self.trials += declarations.plugin_trials(
                self.campaign, each, self.path, self._others()
            )
        self._has_ids = bool(unclaimed) or len(self.trials) > 1

    def _others(self) -> dict[Path, ModuleType | None]:
        others: dict[Path, ModuleType | None] = {}
        for path in sorted(set((self.campaign.root / "gates").rglob("test_*.py")) - {self.path}):
            file = GateFile.from_parent(self.session, path=path, campaign=self.campaign)
            try:
                others[path] = file._import()
            except (LevergateError, pytest.skip.Exception):
                others[path] = None
        return others

    def _collect_checks(self, module: ModuleType) -> list[Node]:
        self._declare(module)
        trials = [trial for trial in self.trials if trial.experiment]
        if not trials:
            return [] if self._has_ids else list(super().collect())
        added = []
        for trial in trials:
            if trial.declaration.pilots and not trial.has_logs:
                liveness = self._add(LivenessItem, LIVENESS, trial)
                liveness.add_marker("mechanism")
                added.append(link(liveness, trial, Check(LIVENESS, "mechanism")))
        if self._has_ids:
            self.add_marker(pytest.mark.usefixtures(TRIAL_FIXTURE))
        nodes = list(super().collect())
        for item in _leaves(nodes):
            if isinstance(item, pytest.Function):
                own: Any = item.callspec.params[TRIAL_FIXTURE] if self._has_ids else trials[0]
                link(item, own, check_of(item, self._check_name(item, own)))
        if ungated := [trial.name for trial in trials if not trial.of_kind("gate")]:
            raise LevergateError(
                f"{short_path(self.path)}: {ungated[0]} has no gate. Add a test that asserts on "
                "peak or final (in a study, on probes), with a name that starts with test_."
            )
        return [*added, *nodes]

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


def _leaves(nodes: Iterable[Node]) -> Iterator[pytest.Item]:
    for node in nodes:
        if isinstance(node, pytest.Item):
            yield node
        else:
            # A class makes new items each time it is collected, and pytest must get these ones.
            children = list(node.collect())
            vars(node)["collect"] = children.copy
            yield from _leaves(children)
