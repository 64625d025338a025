"""The end of a session: stop the workers, record, and write and print the ledger."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import contextmanager

import pytest

from levergate.campaign import Campaign
from levergate.closing import close_trial
from levergate.errors import LevergateError, short_path
from levergate.ledger import Ledger
from levergate.plugin.publishing import Publishing
from levergate.plugin.running import Running
from levergate.plugin.selection import Selection
from levergate.report.labels import withdrawn_text
from levergate.report.text import ledger_table


class Finishing:
    def __init__(self, selection: Selection, running: Running, publishing: Publishing) -> None:
        self._selection, self._running, self._publishing = selection, running, publishing
        self._summary: list[str] = []

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if (campaign := self._selection.campaign) is None:
            return
        campaign.runner.close()
        if not (trials := self._running.started):
            return
        for trial in trials:
            with self._reporting(session):
                self._summary += filter(None, [trial.amendment])
                self._summary += filter(
                    None, [close_trial(trial, session.config.option.gate_record)]
                )
        with self._reporting(session):
            self._summarise(campaign, self._publishing.publish(trials))

    def _summarise(self, campaign: Campaign, ledger: Ledger) -> None:
        rows = ledger.rows
        self._summary += [withdrawn_text(ledger.withdrawn)] if ledger.withdrawn else []
        table = ledger_table([row for row in rows if row["profile"] in (campaign.profile, "logs")])
        report = short_path(campaign.root / "reports" / "index.html")
        self._summary = [table, *self._summary, f"Report: {report}"]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None]:
        yield
        if self._summary:
            terminalreporter.write_sep("=", "ledger")
            terminalreporter.write_line("\n".join(self._summary))

    @contextmanager
    def _reporting(self, session: pytest.Session) -> Iterator[None]:
        try:
            yield
        except LevergateError as error:
            self._summary.append(str(error))
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
