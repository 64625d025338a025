"""Slurm's queue. submitit reads sacct instead, which needs accounting and lags behind."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from typing import NamedTuple

from levergate.errors import LevergateError

_ENDED = {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"}
_ENDED |= {"OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
_SECONDS_TO_ANSWER = 120


class Entry(NamedTuple):
    state: str
    reason: str = ""

    @property
    def is_live(self) -> bool:
        return self.state not in _ENDED


def require_slurm() -> None:
    for program in ("sbatch", "srun", "squeue"):
        if shutil.which(program) is None:
            raise LevergateError(
                f"{program} is not on the PATH. Run this on a login node of a Slurm cluster, "
                "or with --gate-executor=local."
            )


def read_queue(names: Iterable[str]) -> dict[tuple[str, str], Entry]:
    """By job name and id. Slurm forgets a job some minutes after its end."""
    require_slurm()
    selection = f"--name={','.join(sorted(names))}", "--all", "--states=all", "--array"
    lines = _call("squeue", *selection, "--noheader", "--format=%j|%i|%T|%r").splitlines()
    rows = (line.strip().split("|", 3) for line in lines if line.count("|") >= 3)
    return {(name, job): Entry(state, reason) for name, job, state, reason in rows}


def cancel_pending(jobs: Iterable[str]) -> None:
    _call("scancel", "--quiet", "--state=PENDING", *jobs)


def _call(*command: str) -> str:
    # A user's own defaults, such as SQUEUE_PARTITION, would hide jobs.
    prefix = f"{command[0].upper()}_"
    variables = {name: it for name, it in os.environ.items() if not name.startswith(prefix)}
    try:
        done = subprocess.run(
            command, env=variables, capture_output=True, text=True, timeout=_SECONDS_TO_ANSWER
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise LevergateError(f"{command[0]} failed: {error}") from error
    if done.returncode:
        raise LevergateError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout
