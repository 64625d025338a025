"""Runs what the store lacks. `LocalRunner` and `SlurmRunner` differ only in where."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from levergate.arm import Arm, Platform
from levergate.errors import LevergateError
from levergate.jobs import Job, name_of
from levergate.store import Store

Show = Callable[[float, int, str], None]
"""Takes the runs done, the runs in all, and what they are waiting for, if anything."""

Display = Callable[[], AbstractContextManager[Show]]
"""Open while the runner waits."""


def no_display() -> AbstractContextManager[Show]:
    return nullcontext(lambda done, total, note: None)


@dataclass(eq=False)
class Batch:
    """Jobs that are wanted together. Once one has failed, the rest are not started."""

    missing: dict[tuple[str, str], Job]
    error: str | None = None


class Runner(ABC):
    """While one batch is awaited, spare workers get on with the others, in the order submitted."""

    def __init__(self, store: Store, display: Display = no_display) -> None:
        self.store = store
        self._display = display
        self._batches: list[Batch] = []
        self._platforms: dict[type[Arm], Platform | str] = {}  # or why there is none
        self._finished = 0

    @property
    @abstractmethod
    def workers(self) -> int | None:
        """How many runs go at once. Known after `platform`, and None on a cluster."""

    @abstractmethod
    def warm_up(self, packages: Iterable[str]) -> None:
        """Hear, ahead of any job, which packages the workers will import."""

    @abstractmethod
    def close(self) -> None:
        """What has finished is in the store already."""

    def platform(self, arm: Arm) -> Platform:
        """As a worker finds it."""
        kind = type(arm)
        if kind not in self._platforms:
            try:
                self._platforms[kind] = self._ask_platform(kind)
            except LevergateError as error:
                self._platforms[kind] = f"{kind.__name__} cannot start. {error}"
        if isinstance(answer := self._platforms[kind], str):
            raise LevergateError(answer)
        return answer

    def submit(self, jobs: Iterable[Job]) -> Batch:
        """Nothing starts until some batch is awaited."""
        batch = Batch({job.key: job for job in jobs if not job.is_done})
        for job in batch.missing.values():
            self.platform(job.arm)
        self._batches.append(batch)
        return batch

    def wait(self, batch: Batch) -> None:
        """Return when all its jobs are in the store. Raises LevergateError if one failed."""
        if batch.missing and not batch.error:
            self._batches.remove(batch)
            self._batches.insert(0, batch)
            with self._display() as show:
                self._advance()
                while batch.missing and not batch.error:
                    wanted = self._wanted_jobs()
                    done = self._finished + sum(map(self._share_done, wanted))
                    show(done, self._finished + len(wanted), self._note())
                    self._pause()
                    self._advance()
        if batch.error:
            raise LevergateError(batch.error)

    @abstractmethod
    def _ask_platform(self, kind: type[Arm]) -> Platform: ...

    @abstractmethod
    def _advance(self) -> None:
        """Settle the jobs that have ended, and start those that can start."""

    @abstractmethod
    def _pause(self) -> None:
        """Until there may be more to do."""

    @abstractmethod
    def _share_done(self, job: Job) -> float: ...

    @abstractmethod
    def _note(self) -> str:
        """What the runs are waiting for, if anything."""

    def _wanted(self) -> list[Batch]:
        return [batch for batch in self._batches if batch.missing and not batch.error]

    def _wanted_jobs(self) -> list[Job]:
        jobs = {key: job for batch in self._wanted() for key, job in batch.missing.items()}
        return list(jobs.values())

    def _settle(self, jobs: Sequence[Job], error: str | None = None) -> list[Job]:
        """Note those that are done, fail the others if there is an error, and give the rest."""
        left = []
        for job in jobs:
            if not job.is_done:
                left.append(job)
            elif any([batch.missing.pop(job.key, None) for batch in self._batches]):  # noqa: C419
                self._finished += 1
        if error is None:
            return left
        for batch in self._wanted():
            if any(job.key in batch.missing for job in left):
                batch.error = f"{error}\nIn: {name_of(left)}"
        return []
