from collections.abc import Callable
from pathlib import Path

import pytest

from levergate import LevergateError
from levergate.logs import LoadedArms, Logs, load_arms


class Folder:
    """Writes logs, and reads them as one arm against itself or against another."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def curve(self, name: str, level: float, steps=(100, 200, 300), header="step,reward") -> Path:
        """A log whose score is `level` plus a hundredth of the step."""
        return self.write(name, f"{header}\n" + "".join(f"{s},{level + s / 100}\n" for s in steps))

    def load(self, pattern, other=None, tasks=None, **options) -> LoadedArms:
        baseline = Logs(pattern, **options)
        candidate = other if isinstance(other, Logs) else Logs(other or pattern, **options)
        return load_arms(baseline, candidate, root=self.root, tasks=tasks)

    def read(self, pattern, **options) -> dict[str, list[tuple[int, float]]]:
        """The one task's (step, mean score) pairs, by seed."""
        (curves,) = self.load(pattern, **options).baseline.values()
        return {
            curve.seed: list(zip(curve.steps.tolist(), curve.returns.mean(1).tolist(), strict=True))
            for curve in curves
        }

    def seeds(self, pattern, **options) -> dict[str, list[str]]:
        arm = self.load(pattern, **options).baseline
        return {task: [curve.seed for curve in curves] for task, curves in arm.items()}

    def notes(self, pattern, other=None, **options) -> str:
        return self._relative("\n".join(self.load(pattern, other, **options).notes))

    def refusal(self, pattern, other=None, **options) -> str:
        with pytest.raises(LevergateError) as error:
            self.load(pattern, other, **options)
        return self._relative(str(error.value))

    def _relative(self, text: str) -> str:
        return text.replace(f"{self.root}/", "")


@pytest.fixture
def folder(tmp_path: Path) -> Folder:
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def folder_at() -> Callable[[Path], Folder]:
    return Folder
