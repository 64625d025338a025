"""A progress bar with the time remaining. Where there is no terminal, a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

import pytest

from levergate.runner import Show

WHILE_WAITING = pytest.StashKey[Callable[[], None]]()  # called again and again
_SECONDS_BETWEEN_LINES = 20
_SECONDS_TO_SEE_A_PACE = 3


class Estimate:
    """The time left, at the pace since training began, so that the first compile is left out."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None  # (time, runs done)

    def text(self, done: float, total: int, now: float, note: str = "") -> str:
        """`note` says what the runs are waiting for."""
        if self._first is None and done > 0:
            self._first = now, done
        parts = [f"{int(done)}/{total} runs" if total else "", note]
        if self._first is None:
            parts[1] = note or "starting"
        elif done > self._first[1] and now - self._first[0] >= _SECONDS_TO_SEE_A_PACE and total:
            pace = (now - self._first[0]) / (done - self._first[1])
            parts.append(f"{timedelta(seconds=round(pace * (total - done)))} left")
        return ", ".join(filter(None, parts))


class ProgressDisplay:
    """One bar for a whole session, drawn only while a test waits for runs."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._estimate = Estimate()
        self._last_line = time.monotonic()

    @contextmanager
    def shown(self) -> Iterator[Show]:
        capture = self._config.pluginmanager.get_plugin("capturemanager")
        with (
            capture.global_and_fixture_disabled() if capture else nullcontext(),
            self._bar() if sys.stdout.isatty() else nullcontext(self._print_line) as draw,
        ):

            def show(done: float, total: int, note: str) -> None:
                draw(done, total, note)
                if meanwhile := self._config.stash.get(WHILE_WAITING, None):
                    meanwhile()

            yield show

    @contextmanager
    def _bar(self) -> Iterator[Show]:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn

        self._start_line()
        columns = SpinnerColumn(), "training", BarColumn(), "{task.description}"
        with Progress(*columns, console=Console(), transient=True, refresh_per_second=4) as bar:
            task = bar.add_task("")

            def show(done: float, total: int, note: str) -> None:
                text = self._estimate.text(done, total, time.monotonic(), note)
                bar.update(task, completed=done, total=total, description=text)

            yield show

    def _print_line(self, done: float, total: int, note: str) -> None:
        now = time.monotonic()
        text = self._estimate.text(done, total, now, note)
        if now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            self._start_line()
            print(f"training: {text}", flush=True)

    def _start_line(self) -> None:
        if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
            reporter.ensure_newline()
            if self._config.get_terminal_writer().width_of_current_line:
                reporter.line("")
            reporter.flush()
