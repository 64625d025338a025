"""Gathers the evidence that each test needs before it runs, and notes how it came out."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

import pytest

from levergate.errors import LevergateError, short_path
from levergate.plugin import outcomes
from levergate.plugin.items import LINK, MEASURES_GIVEN
from levergate.plugin.proofreading import wrong_fixtures
from levergate.plugin.selection import Selection
from levergate.plugin.watching import watch
from levergate.trial import Trial


class Running:
    def __init__(self, selection: Selection) -> None:
        self.started: dict[Trial, None] = {}
        self._selection = selection
        self._in_call = self._are_seeds_queued = False

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if LINK not in item.stash:
            return
        trial, check = item.stash[LINK]
        if item.config.option.setuponly:
            pytest.skip("its setup would train")
        if hasattr(item.config, "workerinput"):
            raise LevergateError("Under xdist's -n, name the gates/ folder on the command line.")
        is_first = not self.started
        self.started[trial] = None
        if any(it.outcome == "error" and it.message == trial.error for it in trial.checks):
            pytest.skip(f"{trial.name} has an error")
        if check.kind == "gate" and (block := _blocker(trial)):
            pytest.skip(block)
        if not trial.error and isinstance(item, pytest.Function):
            # Proofreading passes over a test that might have been skipped.
            for fault in wrong_fixtures(item, trial, check):
                raise LevergateError(f"{short_path(trial.file)}: {check.name} {fault}")
        try:
            if trial.error:
                raise LevergateError(trial.error)
            if check.kind == "mechanism":
                _queue(self._selection.selected if is_first else [], lambda it: it.queue_pilots())
                # What never locks need not wait for the others, so spare workers can start on it.
                free = [it for it in self._ready() if it.experiment and not it.locks]
                _queue([] if trial.campaign.pilots_only else free, lambda it: it.queue_seeds())
                trial.gather_pilots()
            else:
                if not self._are_seeds_queued:
                    self._are_seeds_queued = True
                    ready = self._ready()
                    # All lock before any starts, so that none has seen the runs it shares.
                    _queue(ready, lambda it: it.lock())
                    _queue(ready, lambda it: it.queue_seeds())
                trial.gather_seeds()
        except LevergateError as error:
            trial.error = str(error)
            raise

    def _ready(self) -> list[Trial]:
        return [trial for trial in self._selection.gated if not _blocker(trial)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        if LINK in item.stash and isinstance(item, pytest.Function):
            seen = item.stash[LINK][1].seen
            for name in inspect.signature(item.obj).parameters:
                if name in item.funcargs:
                    item.funcargs[name] = watch(item.funcargs[name], name, seen)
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
        if check.outcome != "passed" or check.has_changed:
            return f"{check.name} did not pass, so no seeds were spent on {trial.name}"
    return None
