"""The gain that a design could detect. Only the baseline's runs are read, so no result is seen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from levergate.measure import MEASURES, Claim
from levergate.plan import Plan
from levergate.stats import Comparison, Curve, Margin, compare, compare_curves, detectable_gain
from levergate.stats.interval import MIN_SEEDS


@dataclass(frozen=True)
class Power:
    """The gain at which peak and final both win four times in five."""

    deviations: float | None  # between seeds. None if no gain would do.
    gain: float | None = None  # relative, once the spread is known
    spread: float | None = None  # of the baseline's final, relative to its mean
    runs: int = 0  # the fewest of any task that the spread rests on


def stand_ins(plan: Plan, margin: Margin) -> dict[str, Comparison]:
    """By measure, of made-up scores, on which to rehearse the gates before any seed."""
    scores = dict.fromkeys(plan.settings, (1.0, 2.0, 3.0))
    comparison = compare(scores, scores, margin=margin, ranges=plan.ranges or None)
    return dict.fromkeys(MEASURES, comparison)


def power_of(
    plan: Plan, baseline: Mapping[str, Sequence[Curve]], claims: Iterable[Claim], default: Margin
) -> Power:
    curves = {
        task: [it for it in each if np.isfinite(it.returns).all()]
        for task, each in baseline.items()
    }
    fewest = min(map(len, curves.values()))
    if fewest < MIN_SEEDS:
        return Power(detectable_gain(plan.looks, 0.0, len(curves)))
    budgets = {task: int(max(it.steps[-1] for it in each)) for task, each in curves.items()}
    final = compare_curves(curves, curves, budgets=budgets, ranges=plan.ranges or None)["final"]
    # A margin of 100% is the scale against which a task's gains are judged.
    scales = {task: result.margin for task, result in final.at(1.0).tasks.items()}
    if not all(scales.values()):
        return Power(detectable_gain(plan.looks, 0.0, len(curves)))
    spreads = [np.std(final.scores[it]["baseline"], ddof=1) / scales[it] for it in scales]
    spread = max(float(np.sqrt(np.mean(np.square(spreads)))), 1e-6)
    margins = {claim.margin for claim in claims if claim.margin is not None} or {default}
    margin = max(
        np.mean([final.at(each)[task].margin / scales[task] for task in scales]) for each in margins
    )
    found = detectable_gain(plan.looks, float(margin) / spread, len(curves))
    gain = None if found is None else found * spread
    if gain and len(curves) > 1:  # several tasks are each scaled by the mean of both arms
        gain = gain / (1 - gain / 2) if gain < 2 else None
    return Power(found if gain else None, gain, spread, fewest)
