"""The result on one task, and over all tasks, at a given margin."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from levergate.stats.arrays import ROUNDING, Floats
from levergate.stats.estimates import Estimates
from levergate.stats.interval import MIN_SEEDS, Interval
from levergate.stats.margins import (
    Absolute,
    Margin,
    Ratio,
    is_large_share,
    margin_points,
    raised_by,
)
from levergate.stats.sample import Sample
from levergate.stats.several_tasks import task_scale
from levergate.stats.summary import interquartile_mean
from levergate.stats.verdicts import MOST_SEEDS_FORECAST, seeds_to_settle, verdicts

_SEEDS_TO_SEE_FAILURES = 10
_UNCERTAIN_MARGIN = "The margin is a share of an uncertain baseline mean, and is not ruled out."
_MAXIMA_DISAGREE = (
    "The plain maxima disagree, so one arm may only be smoother. More seeds may not settle it; "
    "logging each episode of an evaluation would show whether the spikes are real."
)


@dataclass(frozen=True)
class Result:
    """Candidate minus baseline. `low` and `high` are None where there is no interval.

    With `relative`, the difference, its bounds and the margin are shares of each task's scale,
    `baseline` and `candidate` are means of the task means, and the counts are the smallest.
    """

    baseline: float
    candidate: float
    n_baseline: int
    n_candidate: int
    difference: float
    low: float | None
    high: float | None
    verdict: str
    margin: float
    p_value: float | None
    seeds_needed: int | None
    notes: tuple[str, ...] = ()
    relative: bool = False


def task_result(sample: Sample, estimates: Estimates, margin: Margin) -> Result:
    points = margin_points(margin, sample)
    result = _judged([sample], estimates.by_task[sample.task], points, estimates.alpha)
    if estimates.maxima:
        result = _beside_maxima(result, estimates.maxima.by_task[sample.task])
    result = _noted(result, *sample.notes)
    if points == 0 and margin not in (0, Absolute(0), Ratio(1)):
        result = _noted(
            result, "The baseline's mean is 0, so the margin is 0: declare a score range."
        )
    if result.verdict == "null" and not _has_headroom(sample, margin):
        return _withheld(result, "No headroom: the baseline is within the margin of the ceiling.")
    if result.verdict == "null" and not _null_holds([sample], estimates, margin):
        return _withheld(result, _UNCERTAIN_MARGIN)
    return _with_caveat(result)


def overall_result(tasks: Mapping[str, Result], estimates: Estimates, margin: Margin) -> Result:
    samples = estimates.samples
    share = _relative_margin(samples, margin)
    result = _judged(samples, estimates.relative(samples), share, estimates.alpha)
    result = replace(result, relative=True)
    if estimates.maxima:
        result = _beside_maxima(result, estimates.maxima.relative(samples))
    if is_large_share(margin) and not isinstance(margin, Absolute | Ratio):
        result = _noted(
            result,
            "Over several tasks a relative margin is a share of both arms' mean. For a multiple "
            f"of the baseline's, state Ratio({1 + margin:g}).",
        )
    if result.verdict == "win":
        mean_gain = np.mean([tasks[sample.task].difference / _scale(sample) for sample in samples])
        if mean_gain <= ROUNDING:
            return _withheld(
                result, f"The IQM gains, but the mean gain over tasks is {mean_gain:+.1%}."
            )
    if result.verdict == "null":
        # Tasks at their ceiling sit in the middle of the scores, which is all that an IQM keeps.
        roomy = [sample for sample in samples if _has_headroom(sample, margin)]
        full = ", ".join(sample.task for sample in samples if sample not in roomy)
        if full and not (
            roomy and estimates.relative(roomy).high.item() < _relative_margin(roomy, margin)
        ):
            return _withheld(result, f"No headroom on {full}, so a gain is not ruled out.")
        if not _null_holds(samples, estimates, margin):
            return _withheld(result, _UNCERTAIN_MARGIN)
        if winners := [task for task, own in tasks.items() if own.verdict == "win"]:
            result = _noted(result, f"Null over all tasks, but a win on {', '.join(winners)}.")
    return _with_caveat(result)


def _judged(samples: Sequence[Sample], interval: Interval, margin: float, alpha: float) -> Result:
    result = Result(
        baseline=float(np.mean([sample.baseline.mean() for sample in samples])),
        candidate=float(np.mean([sample.candidate.mean() for sample in samples])),
        n_baseline=min(len(sample.baseline) for sample in samples),
        n_candidate=min(len(sample.candidate) for sample in samples),
        difference=interval.difference.item(),
        low=_optional(interval.low),
        high=_optional(interval.high),
        verdict=str(verdicts(interval, margin).item()),
        margin=margin,
        p_value=_optional(interval.p_value),
        seeds_needed=None,
    )
    if thin := [sample.task for sample in samples if sample.seeds < MIN_SEEDS]:
        where = f" on {', '.join(thin)}" if len(samples) > 1 else ""
        return _noted(result, f"No interval: an arm has fewer than {MIN_SEEDS} seeds{where}.")
    if result.low is None:
        result = _noted(result, "No interval: the result does not vary from seed to seed.")
    if result.verdict != "inconclusive":
        return result
    needed = seeds_to_settle(interval, margin, min(sample.seeds for sample in samples), alpha)
    if needed is not None:
        result = replace(result, seeds_needed=needed)
    elif result.low is not None:
        result = _noted(result, f"Even {MOST_SEEDS_FORECAST:,} seeds are unlikely to settle it.")
    return result


def _beside_maxima(result: Result, maxima: Interval) -> Result:
    """The interval reaches the maxima's difference, and more seeds do not shrink that reach."""
    gain, reached = maxima.difference.item(), result.margin * (1 - ROUNDING)
    blocked = gain <= 0 if result.difference >= reached else gain >= reached
    if result.verdict != "inconclusive" or result.seeds_needed is None or not blocked:
        return result
    return _noted(replace(result, seeds_needed=None), _MAXIMA_DISAGREE)


def _null_holds(samples: Sequence[Sample], estimates: Estimates, margin: Margin) -> bool:
    """A baseline that came out high lowers the difference and raises a relative margin at once.

    Where that matters, the candidate must fall short of the baseline grown by the margin.
    """
    if not is_large_share(margin):
        return True
    raised = [raised_by(margin, sample) for sample in samples]
    grown = Estimates(raised, estimates.alpha, estimates.method)
    interval = grown.relative(raised) if len(raised) > 1 else grown.by_task[raised[0].task]
    return bool(interval.direction.item() < 0)


def _relative_margin(samples: Sequence[Sample], margin: Margin) -> float:
    if not isinstance(margin, Absolute | Ratio):
        return float(margin)
    return interquartile_mean(
        np.array([margin_points(margin, sample) / _scale(sample) for sample in samples])
    )


def _scale(sample: Sample) -> float:
    return float(task_scale(sample.baseline, sample.candidate, sample.least_scale))


def _has_headroom(sample: Sample, margin: Margin) -> bool:
    best = sample.score_range.best if sample.score_range else None
    if best is None:
        return True
    return margin_points(margin, sample) * (1 - ROUNDING) <= best - float(sample.baseline.mean())


def _with_caveat(result: Result) -> Result:
    seeds = min(result.n_baseline, result.n_candidate)
    if result.verdict != "win" or seeds >= _SEEDS_TO_SEE_FAILURES:
        return result
    return _noted(
        result, f"On fewer than {_SEEDS_TO_SEE_FAILURES} seeds, occasional failures can go unseen."
    )


def _withheld(result: Result, why: str) -> Result:
    return _noted(replace(result, verdict="inconclusive"), why)


def _noted(result: Result, *notes: str) -> Result:
    return replace(result, notes=(*result.notes, *notes))


def _optional(value: Floats) -> float | None:
    return None if math.isnan(value.item()) else float(value.item())
