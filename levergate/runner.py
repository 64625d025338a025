"""Runs what the store lacks, on all the machine's workers."""

import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from multiprocessing.connection import wait

from levergate.arm import Arm, Platform
from levergate.errors import LevergateError
from levergate.jobs import AskPlatform, Job
from levergate.machine import ONE_THREAD, worker_variables
from levergate.placement import Placement, Seat
from levergate.store import Store
from levergate.worker import Worker

# A worker keeps the memory of each program that it has run, so past this many it is replaced.
_MOST_PROGRAMS = 6

Display = Callable[[], AbstractContextManager[Callable[[float, int], None]]]
"""Open while the runner waits. It gives a function of (runs done, runs in all)."""


@dataclass(eq=False)
class Batch:
    """Jobs that are wanted together. Once one has failed, the rest are not started."""

    missing: dict[tuple[str, str], Job]
    error: str | None = None


class Runner:
    """While one batch is awaited, spare workers get on with the others, in the order submitted."""

    def __init__(
        self,
        store: Store,
        workers: int | None = None,
        display: Display = lambda: nullcontext(lambda done, total: None),
    ) -> None:
        self.store = store
        self._workers = workers
        self._display = display
        self._batches: list[Batch] = []
        self._seats: list[Seat] = []
        self._spare: Worker | None = None
        self._platforms: dict[type[Arm], Platform] = {}
        self._placement = Placement()
        self._finished = 0

    @property
    def workers(self) -> int | None:
        """How many runs go at once. Known after `platform`, and None on a cluster."""
        return len(self._seats) or None

    def warm_up(self, packages: Iterable[str]) -> None:
        """Start the first worker on its imports, which take it a second or two."""
        self._spare = self._spare or Worker(ONE_THREAD, packages)

    def platform(self, arm: Arm) -> Platform:
        """As a worker finds it. The first answer decides how many workers there are."""
        kind = type(arm)
        if kind not in self._platforms:
            worker = self._spare = self._spare or Worker(ONE_THREAD)
            worker.send(AskPlatform(kind), self.store.folder / "platform.log")
            status, answer = worker.receive()
            self._spare = None
            if status == "done" and not self._seats:
                self._seats = [Seat(it) for it in worker_variables(answer.gpus, self._workers)]
                if not answer.gpus:  # with GPUs, it holds a context on every one
                    self._seats[0].worker = worker
            if not self._seats or self._seats[0].worker is not worker:
                worker.stop()
            if status != "done":
                raise LevergateError(f"{kind.__name__} cannot start. {answer}")
            self._platforms[kind] = answer
        return self._platforms[kind]

    def submit(self, jobs: Iterable[Job]) -> Batch:
        batch = Batch({job.key: job for job in jobs if not job.is_done})
        self._batches.append(batch)
        return batch

    def wait(self, batch: Batch) -> None:
        """Return when all its jobs are in the store. Raises LevergateError if one failed."""
        if batch.missing and not batch.error:
            self._batches.remove(batch)
            self._batches.insert(0, batch)
            with self._display() as show:
                while batch.missing and not batch.error:
                    self._fill_seats()
                    show(*self._progress())
                    self._listen()
        if batch.error:
            raise LevergateError(batch.error)

    def close(self) -> None:
        """Stop every worker. What has finished is in the store already."""
        for worker in (self._spare, *(seat.worker for seat in self._seats)):
            if worker:
                worker.stop()
        self._spare, self._seats = None, []

    def _wanted(self) -> list[Batch]:
        return [batch for batch in self._batches if batch.missing and not batch.error]

    def _progress(self) -> tuple[float, int]:
        wanted = {key for batch in self._wanted() for key in batch.missing}
        running = [seat for seat in self._seats if seat.job and seat.job.key in wanted]
        return self._finished + sum(seat.done for seat in running), self._finished + len(wanted)

    def _fill_seats(self) -> None:
        for seat in self._seats:
            if seat.job is None and (job := self._next_job(seat)):
                if seat.worker and len(seat.programs | {job.program}) > _MOST_PROGRAMS:
                    seat.worker.stop()
                if seat.worker is None or not seat.worker.is_alive:
                    seat.worker, seat.programs = Worker(seat.variables), set()
                seat.job, seat.since, seat.done = job, time.monotonic(), 0.0
                try:
                    seat.worker.send(job, job.slot.log)
                except LevergateError as error:
                    self._finish(seat, job, str(error))

    def _next_job(self, seat: Seat) -> Job | None:
        busy = {other.job.slot.folder for other in self._seats if other.job}
        for batch in self._wanted():
            free = [job for job in batch.missing.values() if job.slot.folder not in busy]
            if job := self._placement.choose(seat, self._seats, free, time.monotonic()):
                return job
        return None

    def _listen(self) -> None:
        busy = {
            it.worker.connection: (it, it.worker, it.job)
            for it in self._seats
            if it.job and it.worker
        }
        for connection in wait(list(busy), timeout=1 if busy else 0):
            seat, worker, job = busy[connection]  # type: ignore[index]
            status, content = worker.receive()
            if status == "progress":
                seat.done = content
            else:
                self._finish(seat, job, content if status == "failed" else None)

    def _finish(self, seat: Seat, job: Job, error: str | None) -> None:
        seat.job = None
        if error is None:
            self._finished += 1
            self._placement.note_finished(seat, job.program, time.monotonic())
        for batch in self._batches:
            if batch.missing.pop(job.key, None) and error and not batch.error:
                batch.error = f"{error}\nIn: {job}"
