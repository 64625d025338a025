"""The two ways in: scores per seed, and learning curves."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from levergate.errors import LevergateError
from levergate.stats.arrays import Floats, as_floats, is_finite_number
from levergate.stats.comparison import Comparison
from levergate.stats.curves import Curve, within_budget
from levergate.stats.estimates import Estimates
from levergate.stats.interval import ALPHA
from levergate.stats.margins import Margin
from levergate.stats.measures import Measure, measure_runs, plain_maxima
from levergate.stats.methods import DEFAULT_METHOD
from levergate.stats.ranges import ScoreRange
from levergate.stats.sample import ARMS, Sample, check_seed_count, floored_sample

Scores = ArrayLike | Mapping[str, ArrayLike]
Ranges = ScoreRange | Mapping[str, ScoreRange] | None

_UNNAMED_TASK = "task"


def compare(
    baseline: Scores,
    candidate: Scores,
    *,
    margin: Margin = 0.10,
    alpha: float = ALPHA,
    method: str = DEFAULT_METHOD,
    ranges: Ranges = None,
) -> Comparison:
    """Compare one score per seed, or {task: scores}. NaN or infinity marks a diverged seed."""
    if isinstance(baseline, Mapping) != isinstance(candidate, Mapping):
        raise LevergateError("Give both arms as scores per seed, or both as {task: scores}.")
    arms: dict[str, Mapping[str, Any]] = {
        arm: scores if isinstance(scores, Mapping) else {_UNNAMED_TASK: scores}
        for arm, scores in zip(ARMS, (baseline, candidate), strict=True)
    }
    samples = []
    for task, score_range in _tasks(arms, ranges).items():
        where = f"Task {task}, " if isinstance(baseline, Mapping) else "The "
        scores = {arm: _seed_scores(arms[arm][task], where + arm) for arm in ARMS}
        seeds = {arm: [str(index) for index in range(len(scores[arm]))] for arm in ARMS}
        samples.append(floored_sample(task, scores, seeds, score_range))
    return Comparison.judge(Estimates(samples, alpha, method), margin)


def compare_curves(
    baseline: Mapping[str, Sequence[Curve]],
    candidate: Mapping[str, Sequence[Curve]],
    *,
    budgets: Mapping[str, int],
    margin: Margin = 0.10,
    alpha: float = ALPHA,
    method: str = DEFAULT_METHOD,
    ranges: Ranges = None,
) -> dict[str, Comparison]:
    """Compare {task: curves} on "peak", "final" and "area", up to each task's step budget."""
    arms = dict(zip(ARMS, (baseline, candidate), strict=True))
    tasks = [
        _curve_samples(task, {arm: arms[arm][task] for arm in ARMS}, budgets, score_range)
        for task, score_range in _tasks(arms, ranges).items()
    ]
    return {
        name: Comparison.judge(Estimates([task[name] for task in tasks], alpha, method), margin)
        for name in tasks[0]
    }


def _tasks(
    arms: Mapping[str, Mapping[str, object]], ranges: Ranges
) -> dict[str, ScoreRange | None]:
    """The tasks that both arms must share, each with its declared range."""
    for arm, other in (ARMS, ARMS[::-1]):
        if not arms[arm]:
            raise LevergateError(f"The {arm} has no tasks.")
        if unnamed := [task for task in arms[arm] if not isinstance(task, str)]:
            raise LevergateError(f"The {arm}'s task names must be strings, not {unnamed[0]!r}.")
        if alone := [task for task in arms[arm] if task not in arms[other]]:
            raise LevergateError(
                f"Only the {arm} has {', '.join(alone)}. Give both arms the same tasks."
            )
    declared = {
        task: ranges.get(task) if isinstance(ranges, Mapping) else ranges
        for task in arms["baseline"]
    }
    for task, score_range in declared.items():
        if not isinstance(score_range, ScoreRange | None):
            raise LevergateError(f"Task {task}: the range {score_range!r} is not a ScoreRange.")
    return declared


def _seed_scores(values: ArrayLike, place: str) -> Floats:
    scores = as_floats(values, place)
    if scores.ndim != 1:
        raise LevergateError(
            f"{place}: expected one score per seed, not shape {scores.shape}. "
            "For several tasks give {task: scores}."
        )
    check_seed_count(len(scores), place)
    return scores


def _curve_samples(
    task: str,
    curves: Mapping[str, Sequence[Curve]],
    budgets: Mapping[str, int],
    score_range: ScoreRange | None,
) -> dict[str, Sample]:
    if not is_finite_number(budgets.get(task)) or budgets[task] < 0:
        raise LevergateError(f"Task {task}: the step budget is {budgets.get(task)!r}.")
    seeds = {arm: [str(curve.seed) for curve in curves[arm]] for arm in ARMS}
    cut = {}
    for arm in ARMS:
        place = f"Task {task}, {arm}"
        check_seed_count(len(seeds[arm]), place)
        seed, times = Counter(seeds[arm]).most_common(1)[0]
        if times > 1:
            raise LevergateError(f"{place}: seed {seed} appears {times} times.")
        cut[arm] = [within_budget(c, budgets[task], f"{place} seed {c.seed}") for c in curves[arm]]
    finite = {arm: [run for run in cut[arm] if run is not None] for arm in ARMS}

    def sample(measure: Measure) -> Sample:
        scores = {arm: np.full(len(cut[arm]), np.nan) for arm in ARMS}
        for arm in ARMS:
            scores[arm][[run is not None for run in cut[arm]]] = measure.scores[arm]
        floored = floored_sample(task, scores, seeds, score_range, measure.notes)
        handicapped, maxima = (
            None if other is None else sample(Measure(other))
            for other in (measure.handicapped, measure.maxima)
        )
        return replace(floored, handicapped=handicapped, maxima=maxima)

    samples = {name: sample(one) for name, one in measure_runs(finite, budgets[task]).items()}
    maxima = sample(plain_maxima(finite))
    means = {"baseline": float(maxima.baseline.mean()), "candidate": float(maxima.candidate.mean())}
    return samples | {"peak": replace(samples["peak"], plain_maximum=means)}
