"""Which jobs a free worker should take, given that it must compile each program once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil

from levergate.jobs import Job
from levergate.worker import Worker

# Seconds. The first worker's compile is cached, so a second starts in about this long at most.
_MOST_START_UP = 15.0


@dataclass(eq=False)
class Seat:
    """A place for one worker."""

    variables: dict[str, str]
    worker: Worker | None = None
    programs: set[str] = field(default_factory=set)  # those that its worker has finished a job of
    kind: type | None = None  # of the arm that its worker ran last
    jobs: list[Job] = field(default_factory=list)  # in hand, and all of one program
    since: float = 0.0
    done: float = 0.0  # the share of its jobs

    @property
    def program(self) -> str | None:
        return self.jobs[0].program if self.jobs else None


class Placement:
    def __init__(self) -> None:
        # Seconds for a job, by program: on a worker new to it, and on one that has compiled it.
        self._cold: dict[str, float] = {}
        self._warm: dict[str, float] = {}

    def note_finished(self, seat: Seat, program: str, now: float) -> None:
        times = self._warm if program in seat.programs else self._cold
        times[program] = now - seat.since
        seat.programs.add(program)

    def choose(
        self, seat: Seat, seats: Sequence[Seat], jobs: Sequence[Job], now: float
    ) -> Job | None:
        """What this worker has compiled, else what no worker has, else what it would speed up."""
        firsts = {job.program: job for job in reversed(jobs)}
        waiting = Counter(job.program for job in jobs)
        for program in _by_preference(seat, seats, jobs):
            if program in seat.programs or self._helps(program, waiting[program], seats, now):
                return firsts[program]
        return None

    def share(
        self, seat: Seat, seats: Sequence[Seat], first: Sequence[Job], waiting: Sequence[Job]
    ) -> list[Job]:
        """Where seeds train together: a whole group, unless that would leave a GPU idle.

        The group is one of those in `first`, and its seeds come from all that are `waiting`.
        """
        program = _by_preference(seat, seats, first)[0]
        group = next(job.group for job in first if job.program == program)
        jobs = [job for job in waiting if job.group == group]
        idle = sum(not other.jobs for other in seats)
        parts = ceil(idle / len({job.group for job in waiting}))
        return jobs[: ceil(len(jobs) / parts)]

    def _helps(self, program: str, waiting: int, seats: Sequence[Seat], now: float) -> bool:
        """Whether a new worker would finish one job before the warm ones had finished them all."""
        warm = [seat for seat in seats if program in seat.programs]
        running = [now - seat.since for seat in warm if seat.program == program]
        if not running:
            return all(seat.jobs for seat in warm)
        pace = max(self._warm.get(program, 0.0), *running)
        return pace * (1 + waiting / len(running)) > min(self._cold[program], _MOST_START_UP)


def _by_preference(seat: Seat, seats: Sequence[Seat], jobs: Sequence[Job]) -> list[str]:
    taken = {program for other in seats for program in (other.program, *other.programs)}
    programs = dict.fromkeys(job.program for job in jobs)
    return sorted(programs, key=lambda it: (it not in seat.programs, it in taken))
