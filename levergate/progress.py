"""A progress bar with the time remaining. Where there is no terminal, a line now and then."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TextIO

_SECONDS_BETWEEN_LINES = 20


class ProgressBar:
    """One bar for a whole session, drawn only while something waits for runs."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None  # (time, runs done) when training began
        self._last_line = time.monotonic()

    def text(self, done: float, total: int, now: float) -> str:
        # The rate is measured from the first progress, so that the first compile does not skew it.
        if self._first is None and done > 0:
            self._first = now, done
        if self._first is None or done <= self._first[1]:
            return f"{int(done)}/{total} runs, compiling"
        pace = (now - self._first[0]) / (done - self._first[1])
        return f"{int(done)}/{total} runs, {timedelta(seconds=round(pace * (total - done)))} left"

    @contextmanager
    def shown(self, stream: TextIO) -> Iterator[Callable[[float, int], None]]:
        if not stream.isatty():
            yield lambda done, total: self._print_line(stream, done, total)
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn

        columns = (
            SpinnerColumn(),
            "training",
            BarColumn(),
            TaskProgressColumn(),
            "{task.description}",
        )
        with Progress(*columns, console=Console(file=stream), transient=True) as bar:
            task = bar.add_task("")

            def show(done: float, total: int) -> None:
                text = self.text(done, total, time.monotonic())
                bar.update(task, completed=done, total=total, description=text)

            yield show

    def _print_line(self, stream: TextIO, done: float, total: int) -> None:
        now = time.monotonic()
        text = self.text(done, total, now)
        if now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            print(f"training: {text}", file=stream, flush=True)
