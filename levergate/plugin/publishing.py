"""Writes the ledger: with the results so far while the session waits for runs, and at its end."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import pytest

from levergate.errors import LevergateError
from levergate.ledger import Ledger, update_ledger
from levergate.plugin.items import LINK
from levergate.plugin.progress import WHILE_WAITING
from levergate.plugin.reproducing import command_for
from levergate.plugin.running import Running
from levergate.plugin.selection import Selection
from levergate.row import Row, ledger_row
from levergate.trial import Trial

_SECONDS_BEFORE_THE_FIRST = 3
_MOST_SHARE_OF_TIME = 0.05


class Publishing:
    def __init__(self, selection: Selection, running: Running) -> None:
        self._selection, self._running = selection, running
        self._tests: dict[Trial, pytest.Item] = {}  # one of each
        self._left: Counter[Trial] = Counter()
        self._shown: list[Trial] | None = None
        self._not_before = 0.0

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        linked = [item for item in session.items if LINK in item.stash]
        self._tests = {item.stash[LINK][0]: item for item in linked}
        self._left = Counter(item.stash[LINK][0] for item in linked)
        self._not_before = time.monotonic() + _SECONDS_BEFORE_THE_FIRST
        session.config.stash[WHILE_WAITING] = self._publish_so_far

    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        if LINK in item.stash:
            self._left[item.stash[LINK][0]] -= 1

    def publish(self, trials: Iterable[Trial], to_come: Sequence[Trial] = ()) -> Ledger:
        selection = self._selection
        assert selection.campaign
        reached: list[Row] = []
        unreached: list[Row] = []
        for trial in trials:
            row = self._row(trial)
            stopped_before = trial in selection.gated and not trial.is_judged
            is_unreached = stopped_before and row["verdict"] == "incomplete"
            (unreached if is_unreached else reached).append(row)
        pending = [(trial.name, trial.profile) for trial in to_come]
        return update_ledger(selection.campaign, reached, unreached, pending)

    def _row(self, trial: Trial) -> Row:
        """With what only pytest knows: the values that each test saw, and how to select them."""
        row = ledger_row(trial)
        for stated, check in zip(row["checks"], trial.checks, strict=True):
            stated["seen"] = check.seen
        return row | {"command": command_for(self._tests[trial])}

    def _publish_so_far(self) -> None:
        started = time.monotonic()
        finished = list(filter(self._has_finished, self._running.started))
        if started < self._not_before or finished == self._shown or not self._running.started:
            return
        self._shown = finished
        with suppress(LevergateError):  # training matters more, and the last write reports it
            self.publish(finished, [trial for trial in self._tests if trial not in finished])
        self._not_before = started + (time.monotonic() - started) / _MOST_SHARE_OF_TIME

    def _has_finished(self, trial: Trial) -> bool:
        """The gates of one that was killed may be far down the queue, but will only be skipped."""
        outcomes = {check.outcome for check in trial.of_kind("mechanism")}
        return not self._left[trial] or bool(outcomes & {"failed", "error"})
