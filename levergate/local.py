"""Trains on this machine's workers."""

import time
from collections.abc import Iterable
from multiprocessing.connection import wait

from levergate.arm import Arm, Platform
from levergate.errors import LevergateError
from levergate.jobs import Job
from levergate.machine import ONE_THREAD, most_programs, worker_variables
from levergate.placement import Placement, Seat
from levergate.runner import Display, Runner, no_display
from levergate.store import Store
from levergate.work import AskPlatform, Assignment
from levergate.worker import Worker, packed

_SECONDS_BETWEEN_CHECKS = 0.25


class LocalRunner(Runner):
    def __init__(
        self, store: Store, workers: int | None = None, display: Display = no_display
    ) -> None:
        super().__init__(store, display)
        self._workers = workers
        self._pools: dict[int, list[Seat]] = {}  # by the number of GPUs that an arm sees
        self._spare: Worker | None = None
        self._placement = Placement()
        self._elsewhere: list[Job] = []  # those that another process was found to hold

    @property
    def workers(self) -> int | None:
        return max(map(len, self._pools.values()), default=None)

    def warm_up(self, packages: Iterable[str]) -> None:
        """Start the first worker on its imports, which take it a second or two."""
        self._spare = self._spare or Worker(ONE_THREAD, packages)

    def close(self) -> None:
        for worker in (self._spare, *(seat.worker for seat in self._seats)):
            if worker:
                worker.stop()
        self._spare, self._pools, self._platforms = None, {}, {}

    @property
    def _seats(self) -> list[Seat]:
        return [seat for pool in self._pools.values() for seat in pool]

    def _ask_platform(self, kind: type[Arm]) -> Platform:
        work = packed(AskPlatform(kind))
        worker = self._spare = self._spare or Worker(ONE_THREAD)
        worker.send(work, self.store.folder / "platform.log")
        status, answer = worker.result()
        self._spare = None
        if status != "done":
            worker.stop()
            raise LevergateError(answer)
        platform = Platform(**answer)
        seats = [Seat(it) for it in worker_variables(platform.gpus, self._workers)]
        first = self._pools.setdefault(platform.gpus, seats)[0]
        if platform.gpus or first.worker:  # with GPUs, it holds a context on every one
            worker.stop()
        else:
            first.worker = worker
        return platform

    def _advance(self) -> None:
        self._elsewhere = [job for job in self._settle(self._elsewhere) if job.slot.is_claimed]
        for gpus, pool in self._pools.items():
            # Those that have compiled something choose first.
            for seat in sorted(pool, key=lambda it: not it.programs):
                if not seat.jobs and (jobs := self._next_jobs(seat, gpus)):
                    self._start(seat, jobs, gpus)

    def _next_jobs(self, seat: Seat, gpus: int) -> list[Job]:
        running = [job for other in self._seats for job in other.jobs]
        busy = {job.slot.folder for job in (*running, *self._elsewhere)}

        def free(jobs: Iterable[Job]) -> list[Job]:
            return [
                job
                for job in jobs
                if job.slot.folder not in busy and self.platform(job.arm).gpus == gpus
            ]

        pool, now = self._pools[gpus], time.monotonic()
        # A shared baseline's pilot is measured for many levers, quickest by the worker that has it.
        for pilot in free(it for it in self._wanted_jobs() if it.diagnosis):
            if pilot.program in seat.programs and pilot.slot.run_file.exists():
                return [pilot]
        for batch in self._wanted():
            jobs = free(batch.missing.values())
            if jobs and self.platform(jobs[0].arm).batches:
                return self._placement.share(seat, pool, jobs, free(self._wanted_jobs()))
            if job := self._placement.choose(seat, pool, jobs, now):
                return [job]
        return []

    def _start(self, seat: Seat, jobs: list[Job], gpus: int) -> None:
        assignment, kind = Assignment(jobs), type(jobs[0].arm)
        try:
            work = packed(assignment)
        except LevergateError as error:
            self._settle(jobs, str(error))
            return
        is_full = len(seat.programs | {jobs[0].program}) > most_programs(len(self._seats))
        # JAX never gives back a GPU's memory, which another kind of trainer would need.
        is_in_the_way = gpus and seat.kind is not kind
        if seat.worker and (is_full or is_in_the_way or not seat.worker.is_alive):
            seat.worker.stop()
            seat.worker = None
        if seat.worker is None:
            seat.worker, seat.programs = Worker(seat.variables), set()
        seat.jobs, seat.kind, seat.since, seat.done = jobs, kind, time.monotonic(), 0.0
        seat.worker.send(work, assignment.log)

    def _pause(self) -> None:
        busy = {
            it.worker.connection: (it, it.worker) for it in self._seats if it.jobs and it.worker
        }
        for connection in wait(list(busy), _SECONDS_BETWEEN_CHECKS):
            seat, worker = busy[connection]  # type: ignore[index]
            status, content = worker.receive()
            if status == "progress":
                seat.done = content
                continue
            jobs, seat.jobs = seat.jobs, []
            if status == "done" and content:
                self._placement.note_finished(seat, jobs[0].program, time.monotonic())
            if status == "killed":
                content += "\nRun it again to resume, with fewer --gate-workers if memory ran out."
            self._elsewhere += self._settle(jobs, None if status == "done" else content)

    def _share_done(self, job: Job) -> float:
        return sum(seat.done for seat in self._seats for it in seat.jobs if it.key == job.key)

    def _note(self) -> str:
        return f"{len(self._elsewhere)} held by another process" if self._elsewhere else ""
