"""From one task's curves to a score per seed: peak, final and area."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from levergate.stats.arrays import Bools, Floats
from levergate.stats.curves import OFF_GRID, Curve, Runs
from levergate.stats.peak import averaged, peak_scores
from levergate.stats.schedule import on_common_grid

_FINAL_SHARE = 0.2
# The best of thousands of single episodes is luck, so longer curves are averaged down to this.
_MOST_PEAK_EVALUATIONS = 100
_MATCHED = "Schedules differ, so the evaluations nearest to one common grid are used."


@dataclass(frozen=True, eq=False)
class Measure:
    """`scores` is [run] for each arm.

    The interval must also cover that of `handicapped`, and reach the difference of `maxima`.
    """

    scores: Mapping[str, Floats]
    notes: tuple[str, ...] = ()
    handicapped: Mapping[str, Floats] | None = None
    maxima: Mapping[str, Floats] | None = None


def measure_runs(runs: Runs, budget: float) -> dict[str, Measure]:
    """Each arm's runs are finite, in step order and within the budget."""
    matched = on_common_grid(runs)
    final = _mean_over(lambda run: _final_window(run, budget), runs, matched, budget)
    lengths = [max(len(run.steps) for run in own) for own in runs.values() if own]
    if lengths and min(lengths) == 1 < max(lengths):
        note = "One arm has a single evaluation a run, so this is the final score."
        peak = area = Measure(final.scores, (note,))
    else:
        peak = _peak(runs, matched)
        area = _mean_over(lambda run: np.ones(len(run.steps), dtype=bool), runs, matched, budget)
    short = _short_runs(runs, budget)
    return {
        name: replace(measure, notes=(*measure.notes, *short))
        for name, measure in {"peak": peak, "final": final, "area": area}.items()
    }


def final_score(run: Curve) -> float:
    """Of one whole run, with no other to be matched to."""
    return float(run.returns[_final_window(run, run.steps[-1])].mean())


def plain_maxima(runs: Runs) -> Measure:
    return Measure(_maxima(runs, window=1))


def _maxima(runs: Runs, window: int) -> dict[str, Floats]:
    return _each(runs, lambda run: averaged(run.returns, window).mean(axis=1).max())


def _peak(runs: Runs, matched: Runs) -> Measure:
    every = [run for own in matched.values() for run in own]
    episodes = {run.returns.shape[1] for run in every}
    longest = max((len(run.steps) for run in every), default=1)
    window = math.ceil(longest / _MOST_PEAK_EVALUATIONS)
    notes = []
    if sum(len(run.steps) for run in every) < sum(len(r.steps) for o in runs.values() for r in o):
        notes.append(_MATCHED)
    if window > 1:
        notes.append(f"The peak is taken over means of {window:,} consecutive evaluations.")
    if len(episodes) > 1:
        notes.append(f"Runs have {min(episodes)} to {max(episodes)} episodes an evaluation.")
    scores, handicapped = peak_scores(
        {arm: [averaged(run.returns, window) for run in own] for arm, own in matched.items()}
    )
    # Neighbours never score a spike, real or not, so on means alone a smoother arm could win.
    maxima = _maxima(matched, window) if 1 in episodes else None
    return Measure(scores, tuple(notes), handicapped, maxima)


def _mean_over(
    window: Callable[[Curve], Bools], runs: Runs, matched: Runs, budget: float
) -> Measure:
    """A schedule alone would win on a rising curve by falling later, on a bent one by its width."""
    centres = _each(runs, lambda run: run.steps[window(run)].mean())
    widths = _each(runs, lambda run: run.steps[window(run)].std())
    notes: tuple[str, ...] = ()
    if all(runs.values()) and max(_gap(centres), _gap(widths)) > OFF_GRID * budget:
        runs = matched
        notes = (_MATCHED,)
    return Measure(_each(runs, lambda run: run.returns[window(run)].mean()), notes)


def _gap(arms: Mapping[str, Floats]) -> float:
    """How far one arm's middle half lies above the other's; negative if they overlap."""
    lower, upper = np.transpose([np.quantile(arm, [0.25, 0.75]) for arm in arms.values()])
    return float(lower.max() - upper.min())


def _final_window(run: Curve, budget: float) -> Bools:
    """The last fifth of the budget or, for a run that never gets there, of the run."""
    start = 1 - _FINAL_SHARE - OFF_GRID
    end = budget if run.steps[-1] >= start * budget else run.steps[-1]
    window: Bools = run.steps >= start * end
    return window


def _short_runs(runs: Runs, budget: float) -> list[str]:
    short = [
        f"{arm} seed {run.seed} at {run.steps[-1]:,.0f}"
        for arm, own in runs.items()
        for run in own
        if len(run.steps) > 1 and run.steps[-1] < budget * (1 - _FINAL_SHARE / 2)
    ]
    return [f"Last evaluated well before step {budget:,.0f}: {'; '.join(short)}."] if short else []


def _each(runs: Runs, score: Callable[[Curve], float]) -> dict[str, Floats]:
    return {arm: np.array([score(run) for run in own], dtype=float) for arm, own in runs.items()}
