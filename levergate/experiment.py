"""What a gate file declares."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar

from levergate.arm import PROFILES, Arm, Suite
from levergate.errors import LevergateError

if TYPE_CHECKING:
    from levergate.logs import Logs
    from levergate.probes import Thresholds
    from levergate.stats import Margin

MOST_SEEDS = 1000
_TAKEN_NAMES = {"agent", "baseline", "candidate", "diagnostics", "equal_compute", "probe", "tasks"}

Tasks = Suite | Sequence[str] | str


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """What experiments and studies share: the runs to train, and a name in the ledger."""

    tasks: Tasks | Mapping[str, Tasks] = ()
    seeds: int | Sequence[int] = 5
    steps: int | Mapping[str, int] | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        looks = self.looks
        if not (looks and all(map(_is_count, looks)) and all(a < b for a, b in pairwise(looks))):
            raise LevergateError(f"seeds={self.seeds!r}: give a count, or rising looks: (5, 10).")
        _check_tasks(self.tasks)
        if looks[-1] > MOST_SEEDS:
            raise LevergateError(f"An experiment may have at most {MOST_SEEDS:,} seeds an arm.")
        if unknown := set(self._steps) - set(PROFILES):
            raise LevergateError(f"steps: unknown profile {unknown.pop()!r}; use {PROFILES}.")
        if not all(steps is None or _is_count(steps) for steps in self._steps.values()):
            raise LevergateError(f"steps={self.steps!r}: give whole numbers of environment steps.")
        if self.name is not None and not re.fullmatch(r"\w[\w.=+-]{0,99}", self.name):
            raise LevergateError(
                f"name={self.name!r}: it names a folder, so use letters, digits and _ . = + -"
            )

    @property
    def looks(self) -> tuple[int, ...]:
        return tuple(self.seeds) if isinstance(self.seeds, Sequence) else (self.seeds,)

    def steps_at(self, profile: str) -> int | None:
        return self._steps.get(profile)

    @property
    def _steps(self) -> Mapping[str, int | None]:
        if isinstance(self.steps, Mapping):
            return self.steps
        return {profile: self.steps for profile in PROFILES if profile != "debug"}


@dataclass(frozen=True)
class Reference:
    """A third arm that only pilots run, for a mechanism check to compare with.

    Attributes:
        tasks: One in place of each of the experiment's, in order. The default is the same ones.
    """

    arm: Arm
    tasks: Tasks | Mapping[str, Tasks] = ()

    def __post_init__(self) -> None:
        _check_tasks(self.tasks)


@dataclass(frozen=True, eq=False, kw_only=True)
class Experiment(Design):
    """Two arms that differ by one lever, and the runs on which to compare them.

    Attributes:
        tasks: Task names, a suite that the profile resolves, or {profile: either}. `Logs` arms
            need none.
        seeds: A count for each arm and task, or planned looks such as (5, 10).
        steps: Environment steps for each run, or {profile: steps}. The default is the profile's.
            A bare number does not apply to `debug`.
        pilots: Seeds for each arm and task on which to check the mechanism. Never evidence.
        baseline_pilots: Pilots of the baseline whose spread gives the design's power, which the
            registry notes before the first seed. It takes three. The default is `pilots`.
        references: By the name under which `pilot` offers each.
        abstraction: Whether the redundancy criterion speaks of this lever. If so, the baseline's
            pilots are probed, and the ledger sets the prediction beside the outcome.
        margin: The gain worth having, where a gate states none.
        name: The row's name in the ledger. The default comes from the file and the variable.
        control: The answer is known, and tests the harness. Never recorded, and no finding.
    """

    baseline: Arm | Logs
    candidate: Arm | Logs
    pilots: int = 1
    baseline_pilots: int | None = None
    references: Mapping[str, Reference] = field(default_factory=dict)
    abstraction: bool = False
    margin: Margin = 0.10
    control: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        more = {} if self.baseline_pilots is None else {"baseline_pilots": self.baseline_pilots}
        for name, count in ({"pilots": self.pilots} | more).items():
            if not (_is_count(count) and count <= MOST_SEEDS):
                raise LevergateError(f"{name}={count!r}: give a count from 1 to {MOST_SEEDS:,}.")
        _check_references(self.references)

    @property
    def arms(self) -> dict[str, Arm | Logs]:
        return {"baseline": self.baseline, "candidate": self.candidate}


@dataclass(frozen=True, eq=False, kw_only=True)
class Study(Design):
    """One agent, trained and probed. Its tests are predictions, which read `probes`.

    `tasks`, `steps` and `name` are as in an `Experiment`, and `seeds` is a count.
    """

    agent: Arm
    seeds: int = 3
    thresholds: Thresholds | None = None  # the criterion's own if None

    pilots: ClassVar[int] = 0
    baseline_pilots: ClassVar[None] = None
    references: ClassVar[Mapping[str, Reference]] = {}
    abstraction: ClassVar[bool] = False
    margin: ClassVar[float] = 0.0
    control: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.looks) > 1:
            raise LevergateError(f"seeds={self.seeds!r}: a study takes a count, not looks.")

    @property
    def arms(self) -> dict[str, Arm]:
        return {"agent": self.agent}


Declaration = Experiment | Study


def tasks_at(tasks: Tasks | Mapping[str, Tasks], profile: str) -> Suite | tuple[str, ...]:
    if isinstance(tasks, Mapping):
        if profile not in tasks:
            raise LevergateError(f"tasks: none are given for the {profile} profile.")
        tasks = tasks[profile]
    if isinstance(tasks, Suite):
        return tasks
    return (tasks,) if isinstance(tasks, str) else tuple(tasks)


def _check_tasks(tasks: object) -> None:
    by_profile = tasks if isinstance(tasks, Mapping) else {PROFILES[0]: tasks}
    if unknown := set(by_profile) - set(PROFILES):
        raise LevergateError(f"tasks: unknown profile {unknown.pop()!r}; use {PROFILES}.")
    if not all(isinstance(each, Suite | Sequence) for each in by_profile.values()):
        raise LevergateError(f"tasks={tasks!r}: give a list of task names, or one suite.")


def _check_references(references: object) -> None:
    if not isinstance(references, Mapping) or not all(
        isinstance(each, Reference) for each in references.values()
    ):
        raise LevergateError('references: give a dict such as {"other": Reference(arm)}.')
    for name in references:
        if name in _TAKEN_NAMES or not re.fullmatch(r"[a-z]\w*", str(name)):
            raise LevergateError(f"references: pilot.{name} cannot name one. Choose another word.")


def _is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0
