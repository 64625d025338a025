"""All that the harness knows of an arm: it describes itself, states its budget and runs seeds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

if TYPE_CHECKING:
    from levergate.stats import ScoreRange

PROFILES = ("debug", "laptop", "paper")


@dataclass(frozen=True)
class Suite:
    """A group of tasks that each profile fills with tasks of its own size."""

    name: str


class Effort(NamedTuple):
    """Multiples of an arm's usual FLOPs, for the equal-compute baseline."""

    learning: float = 1.0  # spent on more updates
    acting: float = 1.0  # spent on more planner samples


@dataclass(frozen=True)
class Setting:
    """Where a run happens. Both arms of an experiment get the same."""

    profile: str
    task: str
    steps: int | None = None  # the profile's budget for the task if None
    effort: Effort = Effort()  # noqa: RUF009 (it is immutable)


@dataclass(frozen=True)
class Description:
    agent: str
    levers: tuple[Any, ...] = ()  # records of plain values, whose docstrings are their hypotheses
    scores: ScoreRange | None = None  # on every task, where the arm states no budget
    only_task: tuple[str, ...] = ()  # its name, for an arm that cannot be given another


@dataclass(frozen=True)
class Budget:
    """What the arms must have in common for a comparison to be fair."""

    steps: int  # of the environment
    decisions: int
    updates: int
    evaluation_steps: tuple[int, ...]
    episodes: int  # in each evaluation
    scores: ScoreRange | None = None


class Seed(NamedTuple):
    """One run to train."""

    number: int
    folder: Path  # its own. Whatever the arm finds here, it left before an interruption.
    keep: bool = False  # whether to leave what `diagnose` will need


@dataclass(frozen=True)
class Run:
    """One finished seed."""

    returns: list[list[float]]  # [evaluation, episode]; NaN once the run has diverged
    facts: dict[str, Any] = field(default_factory=dict)  # for the report: parameters, planner
    diagnostics: dict[str, float] = field(default_factory=dict)  # those that cost nothing extra
    # For the liveness check: digests of what a lever can move, and why a lever moved nothing.
    traces: dict[str, str] = field(default_factory=dict)
    inert: dict[str, str] = field(default_factory=dict)  # by the lever's class name
    flops: dict[str, float] = field(default_factory=dict)  # by field of `Effort`, if counted
    steps: list[int] | None = None  # of each evaluation, where the arm states no budget


@dataclass(frozen=True)
class Platform:
    facts: dict[str, str]  # library versions and "device": part of every run's identity
    gpus: int = 0
    batches: bool = False  # whether seeds train faster together than one by one
    memory: int | None = None  # bytes on one device
    speed: float | None = None  # FLOPs a second in a matrix product, for one worker


class Estimate(NamedTuple):
    """A rough forecast for one seed."""

    seconds: float
    memory: int  # bytes


@runtime_checkable
class Arm(Protocol):
    """A trainer. It is pickled to worker processes, which alone call the last three methods."""

    def describe(self) -> Description: ...

    def tasks(self, suite: Suite, profile: str) -> tuple[str, ...]: ...

    def budget(self, setting: Setting) -> Budget | None:
        """None if only its runs can tell. Raises LevergateError for what it cannot run."""

    def configuration(self, setting: Setting) -> Mapping[str, Any]:
        """Every resolved value that shapes a run. With the code, this is the run's identity.

        Under "files", an arm may list what it reads, as {path: digest}.
        """

    def estimate(self, setting: Setting, platform: Platform) -> Estimate | None:
        """Before any run. None if it cannot say."""

    @staticmethod
    def platform() -> Platform:
        """What the calling worker would train on."""

    def run(
        self, setting: Setting, seeds: Sequence[Seed], progress: Callable[[float], None]
    ) -> Iterator[tuple[Seed, Run]]:
        """Train these seeds, giving each as it finishes. `progress` takes the share done of all.

        The run is in the store by the time that the next is asked for, so only then may its
        checkpoint go. `facts["seconds"]` is measured for an arm that does not state it.
        """

    def diagnose(self, setting: Setting, folder: Path, levers: tuple[Any, ...]) -> dict[str, float]:
        """Measure a finished pilot with the diagnostics of `levers`, which are both arms'."""
