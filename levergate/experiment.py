"""What a gate file declares."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from levergate.arm import PROFILES, Arm, Suite
from levergate.errors import LevergateError

if TYPE_CHECKING:
    from levergate.logs import Logs
    from levergate.stats import Margin

MOST_SEEDS = 1000


@dataclass(frozen=True, eq=False, kw_only=True)
class Experiment:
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
    tasks: Suite | Sequence[str] | str = ()
    seeds: int | Sequence[int] = 5
    steps: int | Mapping[str, int] | None = None
    pilots: int = 1
    margin: Margin = 0.10
    name: str | None = None
    control: bool = False

    def __post_init__(self) -> None:
        looks = self.looks
        if not (looks and all(map(_is_count, looks)) and all(a < b for a, b in pairwise(looks))):
            raise LevergateError(f"seeds={self.seeds!r}: give a count, or rising looks: (5, 10).")
        if not isinstance(self.tasks, Suite | Sequence):
            raise LevergateError(f"tasks={self.tasks!r}: give a list of task names, or one suite.")
        if not _is_count(self.pilots):
            raise LevergateError(f"pilots={self.pilots!r}: give a count of 1 or more.")
        if max(looks[-1], self.pilots) > MOST_SEEDS:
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


def _is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0
