"""A process that stays alive across jobs, so that it compiles each program once."""

import faulthandler
import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

from levergate.errors import LevergateError, explain, short_path

Work = Callable[[Callable[[float], None]], Any]
"""Called in the worker with a function that takes the share done so far."""

Message = tuple[Literal["progress", "done", "failed"], Any]

_LOG_TAIL_BYTES, _LOG_TAIL_LINES = 4000, 4


class Worker:
    def __init__(self, variables: Mapping[str, str], packages: Iterable[str] = ()) -> None:
        """`packages` are imported while it waits for its first job."""
        # Spawned, because a fork of a process that has started JAX hangs.
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(theirs, dict(variables), list(packages))
        )
        self._process.start()
        theirs.close()
        self._log = Path()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def send(self, work: Work, log: Path) -> None:
        try:
            pickled = pickle.dumps(work)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise LevergateError(
                f"It cannot be sent to a worker ({error}). Define levers at the top of a module."
            ) from error
        self._log = log
        with suppress(BrokenPipeError):  # `receive` reports a dead worker
            self.connection.send((pickled, log, sys.path))

    def receive(self) -> Message:
        try:
            message: Message = self.connection.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            return "failed", self._obituary()
        return message

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()

    def _obituary(self) -> str:
        code = self._process.exitcode or 0
        cause = f"exit status {code}" if code >= 0 else signal.Signals(-code).name
        if cause == "SIGKILL":
            cause += ", as when memory runs out: try fewer --gate-workers"
        tail = self._log.read_bytes()[-_LOG_TAIL_BYTES:] if self._log.exists() else b""
        lines = tail.decode(errors="replace").strip().splitlines()[-_LOG_TAIL_LINES:]
        return "\n".join([f"The worker crashed ({cause}). Log: {short_path(self._log)}", *lines])


def _serve(connection: Connection, variables: dict[str, str], packages: list[str]) -> None:
    os.environ.update(variables)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for package in packages:
        with suppress(Exception):  # the job that needs it will say what is wrong
            importlib.import_module(package)
    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            # The path grows as pytest collects, perhaps after this worker has started.
            pickled, log, sys.path[:] = connection.recv()
            try:
                _write_output_to(log)
                result = pickle.loads(pickled)(lambda done: connection.send(("progress", done)))
                message: Message = "done", result
            except Exception as error:
                traceback.print_exc()
                message = "failed", f"{explain(error)}\nLog: {short_path(log)}"
            connection.send(message)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _write_output_to(log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(file.fileno(), stream.fileno())
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    faulthandler.enable(all_threads=False)
