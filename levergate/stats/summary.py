"""The field's usual descriptive figures (Agarwal et al. 2021). No verdict rests on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from levergate.stats.arrays import Floats
from levergate.stats.sample import ARMS, Sample

_PROFILE_POINTS = 41


def interquartile_mean(values: Floats) -> float:
    dropped = len(values) // 4
    return float(np.sort(values)[dropped : len(values) - dropped].mean())


def summarise(samples: Sequence[Sample]) -> dict[str, Any]:
    """The profile is the share of runs at or above each threshold, averaged over tasks."""
    arms = dict(zip(ARMS, zip(*map(_range_normalised, samples), strict=True), strict=True))
    pooled = np.concatenate([task for tasks in arms.values() for task in tasks])
    thresholds = np.linspace(pooled.min(initial=0), pooled.max(initial=1), _PROFILE_POINTS)
    profiles = {
        arm: np.mean([(task[:, None] >= thresholds).mean(axis=0) for task in tasks], axis=0)
        for arm, tasks in arms.items()
    }
    return {
        "iqm": {arm: interquartile_mean(np.concatenate(tasks)) for arm, tasks in arms.items()},
        "probability_of_improvement": float(np.mean([_chance_better(one) for one in samples])),
        "profile": {"thresholds": thresholds.tolist()}
        | {arm: shares.tolist() for arm, shares in profiles.items()},
    }


def _range_normalised(sample: Sample) -> tuple[Floats, Floats]:
    """On the declared range, or failing that the range of both arms' scores."""
    if sample.score_range and sample.score_range.high is not None:
        low, width = sample.score_range.low, sample.score_range.high - sample.score_range.low
    else:
        pooled = np.concatenate([sample.baseline, sample.candidate])
        low, width = float(pooled.min()), float(np.ptp(pooled)) or 1.0
    return (sample.baseline - low) / width, (sample.candidate - low) / width


def _chance_better(sample: Sample) -> float:
    return float((np.sign(sample.candidate[:, None] - sample.baseline).mean() + 1) / 2)
