"""What the probes find. `Criterion.to_json` has the same names and nesting as these records.

`passed` is None where a probe is inconclusive or does not apply, and `reason` then says why.
Any other None is a figure whose arrays were not given, or that is undefined on them.
`low` and `high` bound a 95% interval.
"""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from levergate.probes.thresholds import Thresholds

Verdict = Literal["headroom", "no structure", "wrong structure", "redundant", "inconclusive"]
LatentClass = Literal["monolithic", "token", "entity"]


@dataclass(frozen=True)
class Score:
    """R² on held-out episodes."""

    r2: float
    low: float
    high: float


@dataclass(frozen=True)
class Scores:
    """How well one set of features gives the model's value, and the Monte-Carlo return."""

    value: Score | None = None
    monte_carlo: Score | None = None


@dataclass(frozen=True)
class Decodability:
    """C1. `untrained_value` is the untrained head, decoded from the untrained latent."""

    passed: bool | None
    reason: str
    r2: float | None = None
    low: float | None = None
    high: float | None = None
    in_sample_r2: float | None = None
    monte_carlo: Score | None = None
    untrained: Scores | None = None
    observation: Scores | None = None
    untrained_value: Score | None = None
    flags: tuple[str, ...] = ()
    latent_dimension: float | None = None
    value_dimension: float | None = None
    irrelevant_fraction: float | None = None
    chance_fraction: float | None = None


@dataclass(frozen=True)
class Structure:
    """C2a on one kind of graph. `margin` is `gap - null_gap`, and the interval is the margin's.

    `others` holds graphs that decide nothing: "knn", "similarity", "layer 0" and so on.
    """

    graph: str
    passed: bool | None
    reason: str
    gap: float | None = None
    null_gap: float | None = None
    margin: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    untrained: "Structure | None" = None
    others: dict[str, "Structure"] = field(default_factory=dict)


@dataclass(frozen=True)
class Alignment:
    """C2b. `margin` is `alignment - null_alignment`, and the interval is the margin's.

    For entities, `alignment` is the average precision against the known pairs. `failure` is
    "motion phase" or "unrelated". `phase_share` is the share of the target's variance that phase
    explains, and `label_phase_share` that of the communities' entropy. `others` holds what
    decides nothing: "reward", or "similarity" with an `untrained` of its own.
    """

    passed: bool | None
    reason: str
    alignment: float | None = None
    null_alignment: float | None = None
    margin: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    failure: str | None = None
    phase_share: float | None = None
    label_phase_share: float | None = None
    untrained: "Alignment | None" = None
    others: dict[str, "Alignment"] = field(default_factory=dict)


@dataclass(frozen=True)
class HeldOutCount:
    """C1 at an unseen object count, by the training counts' decoder and by a new one."""

    objects: int
    frozen: Scores
    refitted: Scores


@dataclass(frozen=True)
class Transfer:
    """The held-out-count probe of one model. `trained` is C1 at the training counts, `objects`.

    `drop` is the largest fall in the frozen decoder's R² for V, and decides `collapsed`.
    """

    objects: tuple[int, ...]
    trained: Scores
    held_out: tuple[HeldOutCount, ...]
    collapsed: bool | None
    drop: float | None
    refitted_drop: float | None
    monte_carlo_drop: float | None
    refitted_monte_carlo_drop: float | None
    flat: "Transfer | None" = None


@dataclass(frozen=True)
class Criterion:
    """The three probes and their verdict. `figures` holds thinned data for the report."""

    verdict: Verdict
    prediction: str
    reason: str
    latent_class: LatentClass
    c1: Decodability
    c2a: Structure
    c2b: Alignment
    counts: Transfer | None
    episodes: int
    states: int
    dimensions: int
    discount: float
    thresholds: Thresholds
    notes: tuple[str, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict, repr=False)

    def to_json(self, figures: bool = True) -> dict[str, Any]:
        """Plain values that `json.dumps(..., allow_nan=False)` accepts."""
        content: dict[str, Any] = _plain(asdict(self))
        if not figures:
            del content["figures"]
        return content


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else None
    return value
