"""One task's scores, checked and ready to compare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from levergate.errors import LevergateError
from levergate.stats.arrays import Floats
from levergate.stats.ranges import ScoreRange

ARMS = ("baseline", "candidate")
MAX_SEEDS = 2_000


@dataclass(frozen=True, eq=False)
class Sample:
    """`baseline` and `candidate` are [seed], all finite; `diverged` names seeds by arm."""

    task: str
    baseline: Floats
    candidate: Floats
    diverged: Mapping[str, tuple[str, ...]]
    score_range: ScoreRange | None
    notes: tuple[str, ...] = ()
    plain_maximum: Mapping[str, float] | None = None
    handicapped: "Sample | None" = None
    maxima: "Sample | None" = None

    @property
    def seeds(self) -> int:
        return min(len(self.baseline), len(self.candidate))

    @property
    def least_scale(self) -> float:
        return self.score_range.least_scale if self.score_range else 0.0


def check_seed_count(count: int, place: str) -> None:
    if count == 0:
        raise LevergateError(f"{place}: there are no seeds.")
    if count > MAX_SEEDS:
        raise LevergateError(
            f"{place}: {count:,} seeds, and the limit is {MAX_SEEDS:,}. "
            "Give one score per training run, not one per episode."
        )


def floored_sample(
    task: str,
    scores: Mapping[str, Floats],
    seeds: Mapping[str, Sequence[str]],
    score_range: ScoreRange | None,
    notes: Sequence[str] = (),
) -> Sample:
    """Score diverged (non-finite) seeds at the floor. Dropping them would flatter their arm."""
    diverged = {
        arm: tuple(
            seeds[arm][index] for index in np.flatnonzero(~np.isfinite(scores[arm])).tolist()
        )
        for arm in ARMS
    }
    pooled = np.concatenate([scores[arm] for arm in ARMS])
    # A floor above a real score would reward divergence.
    floor = pooled[np.isfinite(pooled)].min(initial=score_range.low if score_range else np.inf)
    notes = list(notes)
    for arm in ARMS:
        if not diverged[arm]:
            continue
        who = f"{arm} seed {', '.join(diverged[arm])}"
        if score_range is None:
            raise LevergateError(
                f"Task {task}, {who} diverged (NaN or infinite score) and the task has no floor. "
                "Declare the score that a diverged seed takes: ScoreRange(low)."
            )
        source = "the floor" if floor == score_range.low else "the worst score, below the floor"
        notes.append(f"Diverged and scored {floor:.4g} ({source}): {who}.")
    baseline, candidate = (np.where(np.isfinite(scores[arm]), scores[arm], floor) for arm in ARMS)
    return Sample(task, baseline, candidate, diverged, score_range, tuple(notes))
