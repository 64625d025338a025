"""The work that a worker process does for one run."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from levergate.arm import Arm, Seed, Setting
from levergate.errors import LevergateError
from levergate.identity import code_of
from levergate.sources import Sources, digest
from levergate.store import Slot

_IMPORTED = Sources()  # the code as this worker first met it


@dataclass(frozen=True)
class Diagnosis:
    """What to measure on a pilot once it has trained."""

    key: str
    measure: Callable[[Arm, Setting, Path], dict[str, Any]]  # pickled; gives what JSON can hold


@dataclass(frozen=True)
class Job:
    arm: Arm
    setting: Setting
    seed: int
    slot: Slot
    diagnosis: Diagnosis | None = None  # for a pilot

    @property
    def key(self) -> tuple[str, str]:
        return self.slot.folder.name, self.diagnosis.key if self.diagnosis else ""

    @cached_property
    def program(self) -> str:
        """Jobs with the same one are cheaper in the same worker, which has compiled it."""
        return digest([self.slot.identity["arm"], self.setting.task])

    @property
    def is_done(self) -> bool:
        slot, diagnosis = self.slot, self.diagnosis
        measured = diagnosis is None or slot.diagnostics_file(diagnosis.key).exists()
        return measured and slot.run_file.exists()

    def __str__(self) -> str:
        kind = "pilot seed" if self.diagnosis else "seed"
        return f"{self.slot.identity['arm']} on {self.setting.task}, {kind} {self.seed}"

    def __call__(self, progress: Callable[[float], None]) -> None:
        from filelock import FileLock  # slow to import, and needed only here

        arm, slot = self.arm, self.slot
        if _IMPORTED.digest_of(code_of(arm)) != slot.identity["code"]:
            raise LevergateError("Its code was edited while pytest was running. Run it again.")
        if arm.platform().facts != slot.identity["platform"]:
            raise LevergateError("The workers differ in device or library versions.")
        with FileLock(slot.lock):  # another pytest may be training the same seed
            if not slot.run_file.exists():
                started = time.perf_counter()
                seed = Seed(self.seed, slot.folder, keep=self.diagnosis is not None)
                for _, run in arm.run(self.setting, [seed], progress):
                    seconds = round(time.perf_counter() - started, 2)
                    slot.save(replace(run, facts={"seconds": seconds, **run.facts}))
            if self.diagnosis:
                values = self.diagnosis.measure(arm, self.setting, slot.folder)
                slot.save_diagnostics(self.diagnosis.key, values)


@dataclass(frozen=True)
class AskPlatform:
    kind: type[Arm]

    def __call__(self, progress: Callable[[float], None]) -> Any:
        return self.kind.platform()
