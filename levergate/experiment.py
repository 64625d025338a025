"""What a gate file declares."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar

from levergate.arm import PROFILES, Arm, Suite
from levergate.errors import LevergateError

if TYPE_CHECKING:
    from levergate.logs import Logs
    from levergate.probes import Thresholds
    from levergate.stats import Margin

MOST_SEEDS = 1000


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """What experiments and studies share: the runs to train, and a name in the ledger."""

    tasks: Suite | Sequence[str] | str = ()
    seeds: int | Sequence[int] = 5
    steps: int | Mapping[str, int] | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        looks = self.looks
        if not (looks and all(map(_is_count, looks)) and all(a < b for a, b in pairwise(looks))):
            raise LevergateError(f"seeds={self.seeds!r}: give a count, or rising looks: (5, 10).")
        if not isinstance(self.tasks, Suite | Sequence):
            raise LevergateError(f"tasks={self.tasks!r}: give a list of task names, or one suite.")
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

    @property
    def declared_tasks(self) -> Suite | tuple[str, ...]:
        if isinstance(self.tasks, Suite):
            return self.tasks
        return (self.tasks,) if isinstance(self.tasks, str) else tuple(self.tasks)

    def steps_at(self, profile: str) -> int | None:
        return self._steps.get(profile)

    @property
    def _steps(self) -> Mapping[str, int | None]:
        if isinstance(self.steps, Mapping):
            return self.steps
        return {profile: self.steps for profile in PROFILES if profile != "debug"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Experiment(Design):
    """Two arms that differ by one lever, and the runs on which to compare them.

    Attributes:
        tasks: Task names, or a suite that the profile resolves. `Logs` arms need none.
        seeds: A count for each arm and task, or planned looks such as (5, 10).
        steps: Environment steps for each run, or {profile: steps}. The default is the profile's.
            A bare number does not apply to `debug`.
        pilots: Seeds for each arm and task on which to check the mechanism. Never evidence.
        margin: The gain worth having, where a gate states none.
        name: The row's name in the ledger. The default comes from the file and the variable.
        control: The answer is known, and tests the harness. Never recorded, and no finding.
    """

    baseline: Arm | Logs
    candidate: Arm | Logs
    pilots: int = 1
    margin: Margin = 0.10
    control: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (_is_count(self.pilots) and self.pilots <= MOST_SEEDS):
            raise LevergateError(f"pilots={self.pilots!r}: give a count from 1 to {MOST_SEEDS:,}.")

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


def _is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0
