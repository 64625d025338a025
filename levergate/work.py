"""What a worker process is asked to do."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from levergate import files
from levergate.arm import Arm, Run, Seed, Setting
from levergate.errors import LevergateError
from levergate.identity import code_of
from levergate.jobs import Job, name_of
from levergate.sources import Sources

OTHER_PLATFORM = "The workers differ in device or library versions"

_IMPORTED = Sources()  # the code as this worker first met it


@dataclass(frozen=True)
class AskPlatform:
    kind: type[Arm]

    def __call__(self, progress: Callable[[float], None]) -> dict[str, Any]:
        return asdict(self.kind.platform())


@dataclass(frozen=True)
class Assignment:
    """Jobs of one group. Those that another process holds are left undone."""

    jobs: Sequence[Job]

    @property
    def log(self) -> Path:
        return self.jobs[0].slot.log

    def __call__(self, progress: Callable[[float], None]) -> bool:
        """Whether it trained anything."""
        _check_worker(self.jobs[0])
        with ExitStack() as claims:
            mine = [job for job in self.jobs if claims.enter_context(job.slot.claim())]
            mine = [job for job in mine if not job.is_done]
            if untrained := [job for job in mine if _needs_training(job)]:
                for job in untrained:
                    self._prepare(job)
                _train(untrained, progress)
            for job in mine:
                if job.diagnosis:
                    values = job.diagnosis.measure(job.arm, job.setting, job.slot.folder)
                    job.slot.save_diagnostics(job.diagnosis.key, values)
        return bool(untrained)

    def _prepare(self, job: Job) -> None:
        slot = job.slot
        slot.label()
        with files.writing_to(slot.folder):
            for path in slot.arms_files():
                if path.match(files.DRAFTS) and path.is_file():
                    path.unlink()
            slot.kept_file.unlink(missing_ok=True)
            if slot.log != self.log:
                with slot.log.open("a") as log:
                    log.write(f"Trained in a batch. Its output is in {self.log}\n")


def _check_worker(job: Job) -> None:
    identity = job.slot.identity
    if _IMPORTED.digest_of(code_of(job.arm)) != identity["code"]:
        raise LevergateError("Its code was edited after the run was queued. Run it again.")
    found, expected = job.arm.platform().facts, identity["platform"]
    for name in sorted(found | expected):
        if found.get(name) != expected.get(name):
            raise LevergateError(
                f"{OTHER_PLATFORM}: {name} is {found.get(name)} here, not {expected.get(name)}."
            )


def _needs_training(job: Job) -> bool:
    return not (job.slot.run_file.exists() and job.slot.can_be_diagnosed)


def _runs(
    arm: Arm, setting: Setting, seeds: list[Seed], progress: Callable[[float], None]
) -> Iterator[tuple[Seed, Run]]:
    if arm.platform().batches:
        yield from arm.run(setting, seeds, progress)
        return
    for before, seed in enumerate(seeds):
        yield from arm.run(setting, [seed], partial(_of_all, progress, before, len(seeds)))


def _of_all(progress: Callable[[float], None], before: int, total: int, done: float) -> None:
    progress((before + done) / total)


def _train(jobs: list[Job], progress: Callable[[float], None]) -> None:
    seeds = [Seed(job.seed, job.slot.folder, keep=job.diagnosis is not None) for job in jobs]
    left = dict(zip(seeds, jobs, strict=True))
    started, share = time.perf_counter(), 0.0

    def note(done: float) -> None:
        nonlocal share
        share = float(done)
        progress(share)

    for seed, run in _runs(jobs[0].arm, jobs[0].setting, seeds, note):
        slot = left.pop(seed).slot
        if seed.keep:
            slot.note_kept()
        if slot.run_file.exists():  # it was trained again for its checkpoint
            continue
        # Seeds that trained side by side share the time.
        seconds = (time.perf_counter() - started) / max(len(jobs) - len(left), share * len(jobs))
        slot.save(replace(run, facts={"seconds": round(seconds, 2), **run.facts}))
    if left:
        raise LevergateError(f"The arm gave no run for {name_of(list(left.values()))}.")
