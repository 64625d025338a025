"""Finished runs, kept under a key of all that decides them, so that none is trained twice."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from levergate import files
from levergate.arm import Run

FORMAT = 1
_REMEDY = "Delete its folder, and the run will be trained again."


@dataclass(frozen=True)
class Slot:
    """The folder of one run, finished or not."""

    folder: Path
    identity: dict[str, Any]

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def lock(self) -> Path:
        return self.folder / "lock"

    @property
    def run_file(self) -> Path:
        return self.folder / "run.json"

    def diagnostics_file(self, key: str) -> Path:
        return self.folder / f"diagnostics-{key}.json"

    def save(self, run: Run) -> None:
        files.write_json(self.run_file, FORMAT, {"identity": self.identity, "run": asdict(run)})

    def load(self) -> Run:
        try:
            return Run(**files.read_json(self.run_file, FORMAT, _REMEDY)["run"])
        except (KeyError, TypeError) as error:
            raise files.damaged(self.run_file, error, _REMEDY) from error

    def save_diagnostics(self, key: str, values: dict[str, Any]) -> None:
        files.write_json(self.diagnostics_file(key), FORMAT, {"values": values})

    def load_diagnostics(self, key: str) -> dict[str, Any]:
        path = self.diagnostics_file(key)
        try:
            return dict(files.read_json(path, FORMAT, _REMEDY)["values"])
        except (KeyError, TypeError) as error:
            raise files.damaged(path, error, _REMEDY) from error


@dataclass(frozen=True)
class Store:
    folder: Path

    def slot(self, key: str, identity: dict[str, Any]) -> Slot:
        """`identity` has arm, code, profile, task, configuration, platform and seed."""
        return Slot(self.folder / "runs" / key, identity)
