"""All that the harness knows of an arm: it describes itself, states its budget and runs seeds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    from levergate.stats import ScoreRange

PROFILES = ("debug", "laptop", "paper")


@dataclass(frozen=True)
class Suite:
    """A group of tasks that each profile fills with tasks of its own size."""

    name: str


@dataclass(frozen=True)
class Setting:
    """Where a run happens. Both arms of an experiment get the same."""

    profile: str
    task: str
    steps: int | None = None  # the profile's budget for the task if None


@dataclass(frozen=True)
class Description:
    agent: str
    levers: tuple[Any, ...] = ()  # records of plain values, whose docstrings are their hypotheses


@dataclass(frozen=True)
class Budget:
    """What the arms must have in common for a comparison to be fair."""

    steps: int  # of the environment
    decisions: int
    updates: int
    evaluation_steps: tuple[int, ...]
    episodes: int  # in each evaluation
    scores: ScoreRange | None = None


@dataclass(frozen=True)
class Run:
    """One finished seed."""

    returns: list[list[float]]  # [evaluation, episode]; NaN once the run has diverged
    facts: dict[str, Any] = field(default_factory=dict)  # for the report: parameters, planner
    diagnostics: dict[str, float] = field(default_factory=dict)  # those that cost nothing extra
    # For the liveness check: digests of what a lever can move, and why a lever moved nothing.
    traces: dict[str, str] = field(default_factory=dict)
    inert: dict[str, str] = field(default_factory=dict)  # by the lever's class name


@dataclass(frozen=True)
class Platform:
    facts: dict[str, str]  # library versions and "device": part of every run's identity
    gpus: int = 0


@runtime_checkable
class Arm(Protocol):
    """A trainer. It is pickled to worker processes, which alone call the last three methods."""

    def describe(self) -> Description: ...

    def tasks(self, suite: Suite, profile: str) -> tuple[str, ...]: ...

    def budget(self, setting: Setting) -> Budget:
        """Raises LevergateError for a task or budget that it cannot run."""

    def configuration(self, setting: Setting) -> Mapping[str, Any]:
        """Every resolved value that shapes a run. With the code, this is the run's identity."""

    @staticmethod
    def platform() -> Platform:
        """What the calling worker would train on."""

    def run(
        self, setting: Setting, seed: int, folder: Path | None, progress: Callable[[float], None]
    ) -> Run:
        """Train one seed. A pilot is given a folder, to keep what `diagnose` will need."""

    def diagnose(self, setting: Setting, folder: Path, levers: tuple[Any, ...]) -> dict[str, float]:
        """Measure a finished pilot with the diagnostics of `levers`, which are both arms'."""
