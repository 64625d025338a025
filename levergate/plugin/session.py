"""Wires a pytest session to the harness: order, waiting, fixtures, and the ledger at the end."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from levergate.closing import close_trial
from levergate.errors import LevergateError, short_path
from levergate.judging import ledger_row
from levergate.ledger import Row, update_ledger
from levergate.measure import MEASURES
from levergate.plan import arms_of
from levergate.plugin import outcomes
from levergate.plugin.collection import GateFile
from levergate.plugin.items import LINK, MEASURES_GIVEN
from levergate.plugin.progress import ProgressDisplay
from levergate.report.text import ledger_table
from levergate.runner import Runner
from levergate.store import Store
from levergate.trial import Campaign, Check, Trial


class GateSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._campaign: Campaign | None = None
        self._made: dict[Path, GateFile] = {}
        self._files: dict[Path, GateFile] = {}  # those collected
        self._in_call = False
        self._selected: list[Trial] = []
        self._gated: list[Trial] = []  # those with a gate selected
        self._started: dict[Trial, None] = {}
        self._summary: list[str] = []

    # Collection

    def pytest_pycollect_makemodule(self, module_path: Path, parent: Any) -> GateFile | None:
        roots = (it.parent for it in module_path.parents if it.name == "gates")
        if (root := next(filter(self._is_campaign, roots), None)) is None:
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
        report = yield
        if isinstance(collector, GateFile) and collector.nodes is not None:
            self._files[collector.path] = collector
            for trial in collector.trials:  # a worker starts while the other files are imported
                with suppress(LevergateError):
                    if trial.trains and not self._config.option.collectonly:
                        trial.campaign.runner.ask_platform(arms_of(trial.declaration)["baseline"])
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """After any selection: all mechanism checks first, and no gate without its own."""
        yield
        links = [item.stash[LINK] for item in items if LINK in item.stash]
        self._selected = list(dict.fromkeys(trial for trial, _ in links))
        self._gated = list(dict.fromkeys(trial for trial, check in links if check.kind == "gate"))
        chosen = set(items)
        first = {
            item: None
            for file in self._files.values()
            for item in file.items
            if LINK in item.stash and item.stash[LINK][1].kind == "mechanism"
            if item in chosen or item.stash[LINK][0] in self._gated
        }
        items[:] = [*first, *(item for item in items if item not in first)]
        trials = [trial for file in self._files.values() for trial in file.trials]
        names = Counter(trial.name.casefold() for trial in trials)
        for trial in trials:
            if names[trial.name.casefold()] > 1:
                trial.error = f"{short_path(trial.file)}: another experiment is named {trial.name}."

    # Running

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if LINK not in item.stash:
            return
        trial, check = item.stash[LINK]
        if self._config.option.setuponly:
            pytest.skip("its setup would train")
        is_first = not self._started
        self._started[trial] = None
        if any(it.outcome == "error" and it.message == trial.error for it in trial.checks):
            pytest.skip(f"{trial.name} has an error")
        if check.kind == "gate" and (block := _blocker(trial)):
            pytest.skip(block)
        _check_fixtures(item, trial, check)
        try:
            if trial.error:
                raise LevergateError(trial.error)
            if hasattr(self._config, "workerinput"):
                raise LevergateError("levergate starts its own workers: run it without xdist's -n.")
            if check.kind == "mechanism":
                _queue(self._selected if is_first else [], Trial.queue_pilots)
                trial.gather_pilots()
            else:
                _queue([it for it in self._gated if not _blocker(it)], Trial.queue_seeds)
                trial.gather_seeds()
        except LevergateError as error:
            trial.error = str(error)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None]:
        self._in_call = True
        try:
            yield
        finally:
            self._in_call = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        error = call.excinfo.value if call.excinfo else None
        is_passing_subtest = self._in_call and error is None
        if LINK in item.stash and not is_passing_subtest:
            outcomes.settle(report, error, *item.stash[LINK], item.stash.get(MEASURES_GIVEN, []))
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        return ("error", "E", "ERROR") if getattr(report, outcomes.IS_ERROR, False) else None

    # Finishing

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._campaign is None:
            return
        self._campaign.runner.close()
        if not self._started:
            return
        root, profile = self._campaign.root, self._campaign.profile
        try:
            closings = [close_trial(it) for it in self._started if self._config.option.gate_record]
            reached: list[Row] = []
            unreached: list[Row] = []
            for trial in self._started:
                row = ledger_row(trial)
                stopped_before = trial in self._gated and not trial.comparisons
                (
                    unreached if stopped_before and row["verdict"] == "incomplete" else reached
                ).append(row)
            rows = update_ledger(root, reached, unreached, partial(self._still_exists, root))
        except LevergateError as error:
            self._summary, session.exitstatus = [str(error)], pytest.ExitCode.TESTS_FAILED
            return
        table = ledger_table([row for row in rows if row["profile"] in (profile, "logs")])
        self._summary = [table, *closings, f"Report: {short_path(root / 'reports' / 'index.html')}"]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None]:
        yield
        if self._summary:
            terminalreporter.write_sep("=", "ledger")
            terminalreporter.write_line("\n".join(self._summary))

    def _still_exists(self, root: Path, row: Row) -> bool:
        path: Path = root / row["file"]
        if file := self._files.get(path):
            return any(trial.name == row["name"] for trial in file.trials)
        return path.exists()

    def _is_campaign(self, folder: Path) -> bool:
        conftest = folder / "conftest.py"
        is_root = folder == self._config.rootpath
        return is_root or (conftest.is_file() and b"levergate.plugin" in conftest.read_bytes())

    def _campaign_at(self, root: Path) -> Campaign:
        if self._campaign is None:
            options, display = self._config.option, ProgressDisplay(self._config).shown
            runner = Runner(Store(root / ".levergate"), options.gate_workers, display)
            self._campaign = Campaign(root, options.gate_profile, runner)
            if str(root) not in sys.path:  # so that levers/ imports, here and in the workers
                sys.path.insert(0, str(root))
        if root != self._campaign.root:
            raise pytest.UsageError(f"Run one campaign at a time: {self._campaign.root} or {root}.")
        return self._campaign


def _queue(trials: list[Trial], stage: Callable[[Trial], None]) -> None:
    """Give the workers everything that is sure to be needed. Errors wait for their own test."""
    for trial in trials:
        with suppress(LevergateError):
            if not trial.error:
                stage(trial)


def _blocker(trial: Trial) -> str | None:
    """Why no seeds may be spent on this experiment."""
    for check in trial.of_kind("mechanism"):
        if check.outcome == "failed":
            return f"KILLED: {check.name} failed, so no seeds were spent on {trial.name}"
        if check.outcome != "passed":
            return f"{check.name} did not pass, so no seeds were spent on {trial.name}"
    return None


def _check_fixtures(item: pytest.Item, trial: Trial, check: Check) -> None:
    asks = set(getattr(item, "fixturenames", ())) & set(MEASURES)
    if check.kind == "gate" and not asks:
        raise LevergateError(outcomes.reads_no_evidence(trial, check))
    if check.kind == "mechanism" and asks:
        raise LevergateError(
            f"{short_path(trial.file)}: {check.name} is a mechanism check, which runs before any "
            f"seed. It can read pilot, but not {asks.pop()}."
        )
