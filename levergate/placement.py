"""Which job a free worker should take, given that its first of a program must also compile it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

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
    job: Job | None = None
    since: float = 0.0
    done: float = 0.0  # the share of its job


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
        taken = {other.job.program for other in seats if other.job}
        taken = taken.union(*(other.programs for other in seats))
        for program in sorted(waiting, key=lambda it: (it not in seat.programs, it in taken)):
            if program in seat.programs or self._helps(program, waiting[program], seats, now):
                return firsts[program]
        return None

    def _helps(self, program: str, waiting: int, seats: Sequence[Seat], now: float) -> bool:
        """Whether a new worker would finish one job before the warm ones had finished them all."""
        warm = [seat for seat in seats if program in seat.programs]
        running = [now - seat.since for seat in warm if seat.job and seat.job.program == program]
        if not running:
            return all(seat.job for seat in warm)
        pace = max(self._warm.get(program, 0.0), *running)
        return pace * (1 + waiting / len(running)) > min(self._cold[program], _MOST_START_UP)
