"""One evaluation schedule for runs that were evaluated at different steps."""

from collections.abc import Sequence

import numpy as np

from levergate.stats.arrays import Floats
from levergate.stats.curves import Curve, Runs


def on_common_grid(runs: Runs) -> Runs:
    grid = _common_grid(list(runs.values()))
    if grid is None:
        return runs
    return {arm: [_on_grid(run, grid) for run in own] for arm, own in runs.items()}


def _common_grid(arms: Sequence[Sequence[Curve]]) -> Floats | None:
    """The steps of the sparser arm's typical run, from where both arms have begun.

    Medians keep one odd run from coarsening the rest. None if no run has two distinct steps.
    """
    arms = [[run for run in arm if run.steps[-1] > run.steps[0]] for arm in arms]
    arms = [arm for arm in arms if arm]
    if not arms:
        return None
    typical = max((sorted(arm, key=_sparseness)[len(arm) // 2] for arm in arms), key=_sparseness)
    spacing = _spacing(typical)
    start = max(float(np.median([run.steps[0] for run in arm])) for arm in arms)
    end = max(run.steps[-1] for arm in arms for run in arm)
    most = max(len(run.steps) for arm in arms for run in arm)
    extra = min(round((end - typical.steps[-1]) / spacing), most)
    grid = np.concatenate([typical.steps, np.linspace(typical.steps[-1], end, extra + 1)[1:]])
    return grid[grid >= min(start - spacing / 2, grid[-1])]


def _on_grid(run: Curve, grid: Floats) -> Curve:
    """The evaluation nearest to each grid step that the run reaches, none of them twice.

    Averaging the spare evaluations would leave the denser arm less noisy, and lagging behind.
    """
    steps = run.steps
    slack = (grid[-1] - grid[0]) / max(len(grid) - 1, 1) / 2
    targets = grid[(grid >= steps[0] - slack) & (grid <= steps[-1] + slack)]
    if len(targets) >= len(steps):
        return run
    targets = targets if len(targets) else steps[-1:]
    nearest = np.searchsorted((steps[1:] + steps[:-1]) / 2, targets)
    rank = np.arange(len(targets))
    chosen = rank + np.minimum(np.maximum.accumulate(nearest - rank), len(steps) - len(targets))
    return Curve(run.seed, steps[chosen], run.returns[chosen])


def _spacing(run: Curve) -> float:
    return float(run.steps[-1] - run.steps[0]) / (len(run.steps) - 1)


def _sparseness(run: Curve) -> tuple[float, bytes]:
    """The bytes break ties, so that the order of the seeds cannot."""
    return _spacing(run), run.steps.tobytes()
