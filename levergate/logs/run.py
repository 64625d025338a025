"""One attempt at one seed, with where it came from and what its numbers mean."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from levergate.logs.table import Locate


@dataclass(frozen=True)
class Meaning:
    """What must agree before two runs can be compared.

    Attributes:
        unit: What the steps count. None for a final score with no step.
        phase: "evaluation" or "training", where the log says.
        labels: The value of each column such as `eval_type` or `method`.
    """

    column: str
    unit: str | None
    phase: str | None
    labels: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Run:
    """A curve as it was logged.

    Attributes:
        task, seed: Empty until the file or its path has said.
        steps: [evaluation], rising.
        returns: [evaluation, episode].
        rows: [evaluation], the table row at which each evaluation starts.
        listed: One of several unnamed scores in a plain list.
    """

    path: Path
    task: str
    seed: str
    steps: NDArray[np.int64]
    returns: NDArray[np.float64]
    rows: NDArray[np.int64]
    locate: Locate
    meaning: Meaning
    listed: bool = False

    @property
    def end(self) -> int:
        return int(self.steps[-1])

    @property
    def name(self) -> str:
        return f"seed {self.seed} in {self.path}"

    @property
    def divergence(self) -> str | None:
        """The place of the first score that is not finite."""
        broken = np.flatnonzero(~np.isfinite(self.returns).all(axis=1))
        return self.place(int(broken[0])) if broken.size else None

    def place(self, evaluation: int) -> str:
        return self.locate(int(self.rows[evaluation]))

    def until(self, step: float) -> "Run":
        count = int(np.searchsorted(self.steps, step, side="right"))
        return replace(
            self, steps=self.steps[:count], returns=self.returns[:count], rows=self.rows[:count]
        )
