"""All that an experiment's runs showed, whether just trained, recorded or read from logs."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from levergate.pilot import Diagnostics
from levergate.sources import digest
from levergate.stats import ALPHA, Comparison, Curve, Margin, ScoreRange, compare_curves

Decision = Literal["continue", "win", "harm", "abandon", "last"]
EQUAL_COMPUTE = "equal_compute"  # the third arm: the baseline, given the candidate's FLOPs


class Look(NamedTuple):
    seeds: int
    alpha: float
    decision: Decision


@dataclass
class Evidence:
    """Filled in stage by stage. A killed lever's has no curves."""

    budgets: dict[str, int] = field(default_factory=dict)  # environment steps, by task
    ranges: dict[str, ScoreRange] = field(default_factory=dict)
    platform: dict[str, str] = field(default_factory=dict)
    diagnostics: Diagnostics = field(default_factory=dict)
    dead: str | None = None  # why the lever is not live
    curves: dict[str, dict[str, list[Curve]]] = field(default_factory=dict)  # by arm and task
    compute: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)  # by task and arm
    probes: dict[str, dict[str, list[Any]]] = field(default_factory=dict)  # by task, arm and seed
    looks: list[Look] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def alpha(self) -> float:
        return self.looks[-1].alpha if self.looks else ALPHA

    @property
    def seeds(self) -> int:
        return self.looks[-1].seeds if self.looks else 0

    @property
    def draw(self) -> dict[str, list[str]]:
        """Enough to tell whether the same seeds have given the same curves."""
        return {
            f"{arm} {task}": [digest(curve.returns.astype(float).tolist())[:8] for curve in curves]
            for arm, tasks in self.curves.items()
            for task, curves in tasks.items()
        }

    def compare(self, margin: Margin, alpha: float, against: str) -> dict[str, Comparison]:
        """By measure."""
        return compare_curves(
            self.curves[against],
            self.curves["candidate"],
            budgets=self.budgets,
            ranges=self.ranges or None,
            margin=margin,
            alpha=alpha,
        )
