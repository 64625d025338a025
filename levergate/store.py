"""Finished runs, kept under a key of all that decides them, so that none is trained twice."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from levergate import files
from levergate.arm import Run
from levergate.locks import is_locked, locked
from levergate.sources import digest

FORMAT = 1
FOLDER = ".levergate"  # in a campaign
_REMEDY = "Delete its folder, and the run will be trained again."
LOCK, TICKET = "lock", "slurm.json"  # in a run's folder
_OWN_FILES = {"run.json", "identity.json", "log.txt", "kept.json", LOCK, TICKET}
_OWN_FILES |= {files.DRAFTS.replace("*", TICKET)}  # which is written without the lock


def is_arms(name: str) -> bool:
    """Whether the arm, not the harness, left the file of this name in a run's folder."""
    return name not in _OWN_FILES and not fnmatch(name, "diagnostics-*.json")


@dataclass(frozen=True)
class Slot:
    """The folder of one run, finished or not."""

    folder: Path
    identity: dict[str, Any]

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def run_file(self) -> Path:
        """Written once, so that its modification time is when the run finished."""
        return self.folder / "run.json"

    @property
    def kept_file(self) -> Path:
        """There once the arm has left what a diagnosis needs, and not a checkpoint from midway."""
        return self.folder / "kept.json"

    def diagnostics_file(self, key: str) -> Path:
        return self.folder / f"diagnostics-{key}.json"

    @property
    def is_claimed(self) -> bool:
        return is_locked(self.folder / LOCK)

    @contextmanager
    def claim(self) -> Iterator[bool]:
        """Whether this process has the folder to itself. It never waits, so it cannot deadlock."""
        with ExitStack() as stack:
            with files.writing_to(self.folder):
                descriptor = stack.enter_context(locked(self.folder / LOCK, wait=False))
            yield descriptor is not None

    def label(self) -> None:
        """Say whose folder this is, before it has a run to say so."""
        if not (path := self.folder / "identity.json").exists():
            files.write_json(path, FORMAT, {"identity": self.identity})

    def read_identity(self) -> dict[str, Any]:
        path = self.folder / "identity.json"
        return _part(path if path.exists() else self.run_file, "identity")

    def arms_files(self) -> list[Path]:
        return [path for path in self.folder.iterdir() if is_arms(path.name)]

    @property
    def can_be_diagnosed(self) -> bool:
        """An arm that left no files needs none."""
        if not self.kept_file.exists():
            return False
        return bool(self.arms_files()) or not _part(self.kept_file, "kept").get("files")

    def note_kept(self) -> None:
        _write(self.kept_file, "kept", {"files": bool(self.arms_files())})

    def save(self, run: Run) -> None:
        _write(self.run_file, "run", asdict(run), identity=self.identity)

    def load(self) -> Run:
        try:
            return Run(**_part(self.run_file, "run"))
        except TypeError as error:
            raise files.damaged(self.run_file, error, _REMEDY) from error

    def save_diagnostics(self, key: str, values: dict[str, Any]) -> None:
        _write(self.diagnostics_file(key), "values", values)

    def load_diagnostics(self, key: str) -> dict[str, Any]:
        return _part(self.diagnostics_file(key), "values")


@dataclass(frozen=True)
class Store:
    folder: Path

    @property
    def slurm(self) -> Path:
        """What submitit writes, and what the cluster's nodes have said of themselves."""
        return self.folder / "slurm"

    def slot(self, key: str, identity: dict[str, Any]) -> Slot:
        """`identity` has arm, code, profile, task, configuration, platform and seed."""
        return Slot(self.folder / "runs" / key, identity)


def _write(path: Path, name: str, part: dict[str, Any], **rest: Any) -> None:
    """With a digest of the part, since a flipped digit leaves JSON valid."""
    check = digest(json.loads(json.dumps(part)))
    files.write_json(path, FORMAT, {**rest, name: part, "digests": {name: check}})


def _part(path: Path, name: str) -> dict[str, Any]:
    content = files.read_json(path, FORMAT, _REMEDY)
    try:
        part, check = dict(content[name]), dict(content.get("digests", {})).get(name)
    except (KeyError, TypeError, ValueError) as error:
        raise files.damaged(path, error, _REMEDY) from error
    if check and check != digest(part):
        raise files.damaged(path, "its values are not those that were saved", _REMEDY)
    return part
