"""rliable and AdaStop, called through their own packages where those are installed."""

import sys
from collections.abc import Sequence
from importlib import import_module

import numpy as np
from scipy.stats import trim_mean

from levergate.stats.arrays import Floats, Indices

_RLIABLE_DRAWS = 2000


def available(module: str) -> bool:
    try:
        import_module(module)
    except ImportError as error:
        print(f"Leaving out {module.split('.')[0]}: {error}.", file=sys.stderr)
        return False
    return True


def rliable_direction(baseline: Sequence[Floats], candidate: Sequence[Floats]) -> Floats:
    """The sign that rliable's interval gives a difference of IQMs. Tasks are [trial, seed]."""
    from rliable.library import get_interval_estimates

    def difference(base: Floats, scores: Floats) -> Floats:
        pooled = [arm.reshape(-1, arm.shape[2]) for arm in (base, scores)]
        return trim_mean(pooled[1], 0.25) - trim_mean(pooled[0], 0.25)

    # rliable draws from the global state, and resamples each index of a third axis on its own.
    np.random.seed(0)
    arrays = tuple(np.transpose(arm, (2, 0, 1)) for arm in (baseline, candidate))
    _, intervals = get_interval_estimates({"gain": arrays}, difference, reps=_RLIABLE_DRAWS)
    low, high = intervals["gain"]
    return 1.0 * (low > 0) - (high < 0)


def adastop(
    baseline: Floats, candidate: Floats, batch: int, level: float, early_accept: float
) -> tuple[Floats, Indices]:
    """Each trial's direction, and the seeds per arm that it used. Scores are [trial, seed]."""
    from adastop import MultipleAgentsComparator

    looks = baseline.shape[1] // batch
    directions, used = [], []
    for trial, (base, scores) in enumerate(zip(baseline, candidate, strict=True)):
        test = MultipleAgentsComparator(
            n=batch, K=looks, alpha=2 * level, beta=early_accept, seed=trial
        )
        seeds = 0
        while not test.is_finished:
            seeds += batch
            test.partial_compare({"candidate": scores[:seeds], "base": base[:seeds]}, verbose=False)
        (decision,) = test.decisions.values()
        directions.append({"larger": 1.0, "smaller": -1.0, "equal": 0.0}[decision])
        used.append(seeds)
    return np.array(directions), np.array(used)
