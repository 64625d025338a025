"""Submits work as a job array."""

import io
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass
from pathlib import Path

from submitit import SlurmExecutor
from submitit.core.utils import FailedJobError, FailedSubmissionError, environment_variables
from submitit.helpers import clean_env

from levergate import files
from levergate.errors import LevergateError
from levergate.slurm.node import MOST_TIMEOUTS, Errand
from levergate.slurm.queue import require_slurm
from levergate.slurm.settings import Settings, minutes
from levergate.slurm.tickets import Ticket, report_file

LONGEST_ARRAY = 1000  # Slurm's default MaxArraySize is 1001
_HOW_TO_REACH_IT = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_CLUSTERS")
_SITE_DEFAULTS = ("account", "partition", "qos", "reservation")


@dataclass(frozen=True)
class Order:
    """One task of an array."""

    work: bytes
    variables: Mapping[str, str]
    log: Path
    folders: Sequence[Path]  # those that it fills, which each get its ticket
    purpose: str = ""


def submit_array(
    orders: Sequence[Order], root: Path, name: str, settings: Settings, at_once: int | None
) -> list[Ticket]:
    require_slurm()
    # Slurm and submitit read these as a pattern in the name of a log.
    if found := set("%\\\n").intersection(str(root.absolute())):
        raise LevergateError(
            f"Slurm cannot write its logs under a path with {min(found)!r} in it: "
            f"{root.absolute()}. Move or rename the campaign."
        )
    folder = root / uuid.uuid4().hex[:12]
    executor = SlurmExecutor(folder, max_num_timeout=MOST_TIMEOUTS)
    executor.update_parameters(
        job_name=name,
        time=minutes(settings["time"]),
        array_parallelism=at_once or LONGEST_ARRAY,
        stderr_to_stdout=True,
        wckey=None,  # submitit's own is refused where wckeys are enforced
        additional_parameters={"requeue": True} | {k: v or True for k, v in settings.items()},
    )
    errands = [
        Errand(order.work, order.variables, order.log, report_file(folder, index))
        for index, order in enumerate(orders)
    ]
    try:
        # submitit also prints the errors that it raises.
        with files.writing_to(folder), _outside_any_job(settings), redirect_stderr(io.StringIO()):
            jobs = executor.submit_array(errands)
    except (FailedJobError, FailedSubmissionError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        cause = "; ".join(str(error).replace("sbatch: ", "").replace("error: ", "").splitlines())
        raise LevergateError(f"sbatch refused the jobs ({cause}). Check --gate-slurm.") from error
    tickets = []
    for index, (order, job) in enumerate(zip(orders, jobs, strict=True)):
        tickets.append(Ticket(name, job.job_id, folder.name, index, order.purpose))
        for each in order.folders:
            tickets[-1].save(each)
    return tickets


@contextmanager
def _outside_any_job(settings: Settings) -> Iterator[None]:
    """Slurm's variables would beat the settings, and pass on those of a job that pytest is in."""
    defaults = [f"SBATCH_{key.upper()}" for key in _SITE_DEFAULTS if key not in settings]
    kept = {it: os.environ[it] for it in (*_HOW_TO_REACH_IT, *defaults) if it in os.environ}
    with clean_env(), environment_variables(**kept):
        yield
