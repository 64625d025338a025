"""The end of a session: stop the workers, record, and write and print the ledger."""

from __future__ import annotations

from collections.abc import Generator
from functools import partial
from pathlib import Path

import pytest

from levergate.closing import close_trial
from levergate.errors import LevergateError, short_path
from levergate.judging import ledger_row
from levergate.ledger import Row, update_ledger
from levergate.plugin.running import Running
from levergate.plugin.selection import Selection
from levergate.report.text import ledger_table


class Finishing:
    def __init__(self, selection: Selection, running: Running) -> None:
        self._selection, self._running = selection, running
        self._summary: list[str] = []

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if (campaign := self._selection.campaign) is None:
            return
        campaign.runner.close()
        if not (trials := self._running.started):
            return
        try:
            if session.config.option.gate_record:
                self._summary += [close_trial(trial) for trial in trials]
            rows = self._update_ledger(campaign.root)
        except LevergateError as error:
            self._summary.append(str(error))
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
            return
        table = ledger_table([row for row in rows if row["profile"] in (campaign.profile, "logs")])
        report = short_path(campaign.root / "reports" / "index.html")
        self._summary = [table, *self._summary, f"Report: {report}"]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None]:
        yield
        if self._summary:
            terminalreporter.write_sep("=", "ledger")
            terminalreporter.write_line("\n".join(self._summary))

    def _update_ledger(self, root: Path) -> list[Row]:
        reached: list[Row] = []
        unreached: list[Row] = []
        for trial in self._running.started:
            row = ledger_row(trial)
            stopped_before = trial in self._selection.gated and not trial.comparisons
            (unreached if stopped_before and row["verdict"] == "incomplete" else reached).append(
                row
            )
        return update_ledger(root, reached, unreached, partial(self._selection.still_exists, root))
