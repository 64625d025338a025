"""A process that stays alive across jobs, so that it compiles each program once."""

import faulthandler
import importlib
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

from levergate import files
from levergate.errors import LevergateError, explain
from levergate.tails import size_of, with_tail

Work = Callable[[Callable[[float], None]], Any]
"""Called in the worker with a function that takes the share done so far."""

Status = Literal["progress", "done", "failed", "killed"]  # "killed" is from outside
Message = tuple[Status, Any]

_START = "import sys; sys.path[:] = {!r}; from levergate.worker import serve; serve({}, {!r})"


def packed(work: Work) -> bytes:
    """The work and the path to import it by, which grows as pytest collects."""
    try:
        return pickle.dumps((sys.path, pickle.dumps(work)))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise LevergateError(
            f"It cannot be sent to a worker ({error}). Define levers at the top of a module."
        ) from error


class Worker:
    def __init__(self, variables: Mapping[str, str], packages: Iterable[str] = ()) -> None:
        """`packages` are imported while it waits for its first job."""
        self.connection, theirs = Pipe()
        start = _START.format(list(map(str, sys.path)), theirs.fileno(), list(packages))
        # A new interpreter, because a fork of a process that has started JAX hangs.
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-c", start],
            env={**os.environ, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
        theirs.close()
        self._log, self._log_start = Path(), 0

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, work: bytes, log: Path) -> None:
        self._log, self._log_start = log, size_of(log)
        with suppress(ConnectionError):  # `receive` reports a dead worker
            self.connection.send((work, log))

    def receive(self) -> Message:
        try:
            message: Message = self.connection.recv()
        except (EOFError, OSError):
            return self._obituary(self._process.wait())
        return message

    def result(self, progress: Callable[[float], None] = lambda done: None) -> Message:
        while (message := self.receive())[0] == "progress":
            progress(message[1])
        return message

    def stop(self) -> None:
        """With every process that it started."""
        if self._process.returncode is None:  # else its number may be another process's by now
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        self.connection.close()

    def _obituary(self, code: int) -> Message:
        cause = {-it: it.name for it in signal.Signals}.get(code, f"exit status {code}")
        status: Status = "killed" if cause in ("SIGKILL", "SIGTERM") else "failed"
        if cause == "SIGKILL":
            cause += ", as when memory runs out"
        return status, with_tail(f"The worker crashed ({cause}).", self._log, self._log_start)


def serve(descriptor: int, packages: list[str]) -> None:
    """The worker's own side."""
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    script = Path(__file__).with_name("guard.py")
    guard = subprocess.Popen([sys.executable, "-I", "-S", script, str(os.getpid())])
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    faulthandler.enable(all_threads=False)
    for package in packages:
        with suppress(Exception):  # the job that needs it will say what is wrong
            importlib.import_module(package)
    with suppress(EOFError, ConnectionError):  # the owner has gone
        while True:
            work, log = connection.recv()
            connection.send(_do(work, log, lambda done: connection.send(("progress", done))))
    guard.wait()


def _do(work: bytes, log: Path, progress: Callable[[float], None]) -> Message:
    start = size_of(log)
    try:
        _write_output_to(log)
        sys.path[:], pickled = pickle.loads(work)
        return "done", pickle.loads(pickled)(progress)
    except (Exception, SystemExit) as error:  # an exit would wait for the arm's threads
        message = with_tail(files.with_remedy(explain(error), error), log, start)
        with suppress(OSError):  # the disk may be full
            traceback.print_exc()
        return "failed", message


def _write_output_to(log: Path) -> None:
    with files.writing_to(log):
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as file:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(file.fileno(), stream.fileno())
