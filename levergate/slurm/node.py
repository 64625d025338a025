"""What a Slurm job runs: one worker, as on a laptop, so that both give the same bits."""

import math
import signal
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from submitit.core.utils import DelayedSubmission, UncompletedJobError

from levergate.errors import LevergateError
from levergate.slurm.tickets import write_report
from levergate.tails import with_tail
from levergate.worker import Message, Worker

MOST_TIMEOUTS = 20
_SECONDS_BETWEEN_REPORTS = 10
_SECONDS_FOR_A_SIGNAL = 1


@dataclass(frozen=True)
class Errand:
    """This process only waits, so it answers Slurm's signals even while the worker compiles."""

    work: bytes
    variables: Mapping[str, str]
    log: Path
    report: Path

    def __call__(self) -> None:
        signals: list[int] = []
        signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
        worker = Worker(self.variables)
        try:
            status, content = self._attempt(worker)
        except UncompletedJobError:
            cause = f"It reached its time limit {MOST_TIMEOUTS + 1} times: raise --gate-slurm time."
            status, content = "failed", with_tail(cause, self.log)
        finally:
            worker.stop()
        if signals and status == "failed":  # a trainer that Slurm ended has not failed by itself
            status = "killed"
        write_report(self.report, (status, content))
        if status != "done":
            raise SystemExit(1)

    def checkpoint(self) -> DelayedSubmission:
        """submitit requeues this on preemption or timeout. The arm keeps its own checkpoints."""
        return DelayedSubmission(self)

    def _attempt(self, worker: Worker) -> Message:
        last = -math.inf

        def progress(done: float) -> None:
            nonlocal last
            if time.monotonic() - last >= _SECONDS_BETWEEN_REPORTS:
                last = time.monotonic()
                with suppress(LevergateError):
                    write_report(self.report, ("progress", done))

        worker.send(self.work, self.log)
        message = worker.result(progress)
        if message[0] != "done":
            time.sleep(_SECONDS_FOR_A_SIGNAL)  # Slurm may have signalled the worker first
        return message
