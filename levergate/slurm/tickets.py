"""What a later session needs to pick up a submitted job, and what the job reports back."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from levergate import files
from levergate.store import TICKET
from levergate.worker import Message

FORMAT = 1
_REMEDY = "Delete it, and its job will be submitted again."


@dataclass(frozen=True)
class Ticket:
    """Kept in the folder that the job fills, so a folder has one job at a time."""

    name: str  # the same for all of a store's jobs
    job: str  # Slurm's id
    submission: str  # the folder of its array, under the store's slurm/
    index: int  # in the array
    purpose: str  # the key of its diagnosis, if it has one

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.job

    def save(self, folder: Path) -> None:
        files.write_json(folder / TICKET, FORMAT, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "Ticket | None":
        if not (path := folder / TICKET).exists():
            return None
        content = files.read_json(path, FORMAT, _REMEDY)
        if {name: type(value) for name, value in content.items()} != cls.__annotations__:
            raise files.damaged(path, "it is not a job's ticket", _REMEDY)
        return cls(**content)

    def slurms_log(self, root: Path) -> Path:
        return root / self.submission / f"{self.job}_0_log.out"

    def report(self, root: Path) -> Message:
        """The job's last word."""
        if not (path := report_file(root / self.submission, self.index)).exists():
            return "progress", 0.0
        content: Any = files.read_json(path, FORMAT, _REMEDY)
        match content:
            case {"status": "progress", "content": int() | float() as share}:
                return "progress", share
            case {"status": "failed" | "killed" as status, "content": str(cause)}:
                return status, cause
            case {"status": "done", "content": answer}:
                return "done", answer
        raise files.damaged(path, "it is not a job's report", _REMEDY)


def report_file(submission: Path, index: int) -> Path:
    return submission / f"report-{index}.json"


def write_report(path: Path, message: Message) -> None:
    files.write_json(path, FORMAT, {"status": message[0], "content": message[1]})
