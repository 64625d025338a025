"""One run that is wanted in the store."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from levergate.arm import Arm, Setting
from levergate.sources import digest
from levergate.store import Slot

PILOT_SEEDS = range(1_000_000, 2_000_000)


@dataclass(frozen=True)
class Diagnosis:
    """What to measure on a run once it has trained."""

    key: str
    measure: Callable[[Arm, Setting, Path], dict[str, Any]]  # pickled; gives what JSON can hold


@dataclass(frozen=True)
class Job:
    arm: Arm
    setting: Setting
    seed: int
    slot: Slot
    diagnosis: Diagnosis | None = None  # for a pilot, or a study's seed

    @property
    def key(self) -> tuple[str, str]:
        return self.slot.folder.name, self.diagnosis.key if self.diagnosis else ""

    @cached_property
    def program(self) -> str:
        """Jobs with the same one are cheaper in the same worker, which has compiled it."""
        return digest([self.slot.identity | {"seed": None}, asdict(self.setting)])

    @property
    def group(self) -> tuple[str, str]:
        """Jobs with the same one can train together, and a fault in one is a fault in all."""
        return self.program, self.key[1]

    @property
    def is_done(self) -> bool:
        slot, diagnosis = self.slot, self.diagnosis
        measured = diagnosis is None or slot.diagnostics_file(diagnosis.key).exists()
        return measured and slot.run_file.exists()

    def __str__(self) -> str:
        return name_of([self])


def name_of(jobs: Sequence[Job]) -> str:
    """Of jobs in one group."""
    first, seeds = jobs[0], ", ".join(str(job.seed) for job in jobs)
    kind = ("pilot seed" if first.seed in PILOT_SEEDS else "seed") + "s" * (len(jobs) > 1)
    return f"{first.slot.identity['arm']} on {first.setting.task}, {kind} {seeds}"
