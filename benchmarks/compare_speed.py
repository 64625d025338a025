"""Time levergate's statistics on 26 tasks by 5 seeds, beside SciPy and rliable.

    python benchmarks/compare_speed.py

Every contender gives an interval for each task and for the difference of interquartile means.
The peers take 10,000 resamples; levergate takes its defaults. rliable is left out if absent.
"""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
from scipy import stats

from levergate.stats import Curve, compare, compare_curves
from levergate.stats.arrays import Floats

TASKS, SEEDS, EVALUATIONS, BUDGET = 26, 5, 200, 400_000
RESAMPLES = 10_000


def with_scipy(baseline: Floats, candidate: Floats) -> object:
    """Scores are [task, seed]. SciPy stratifies by taking each task's arm as a sample."""

    def gains(*samples: Floats, axis: int) -> Floats:
        base, scores = samples[:TASKS], samples[TASKS:]
        iqms = [stats.trim_mean(np.concatenate(arm, axis), 0.25, axis) for arm in (base, scores)]
        means = [np.array([task.mean(axis) for task in arm]) for arm in (base, scores)]
        return np.array([*(means[1] - means[0]), iqms[1] - iqms[0]])

    return stats.bootstrap(
        (*baseline, *candidate), gains, n_resamples=RESAMPLES, method="percentile"
    )


def with_rliable(baseline: Floats, candidate: Floats) -> object:
    from rliable.library import get_interval_estimates
    from rliable.metrics import aggregate_iqm

    def gains(base: Floats, scores: Floats) -> Floats:
        overall = aggregate_iqm(scores) - aggregate_iqm(base)
        return np.append(scores.mean(axis=0) - base.mean(axis=0), overall)

    return get_interval_estimates({"gain": (baseline.T, candidate.T)}, gains, reps=RESAMPLES)


def ragged_curves(rng: np.random.Generator) -> dict[str, list[Curve]]:
    def run(seed: int) -> Curve:
        steps = np.sort(rng.integers(BUDGET, size=EVALUATIONS))
        return Curve(str(seed), steps, rng.normal(steps / BUDGET, 0.3)[:, None])

    return {f"task{task}": [run(seed) for seed in range(SEEDS)] for task in range(TASKS)}


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work: Callable[[], object], repeats: int) -> tuple[float, float]:
    """Median wall and CPU seconds, after a first call that pays for imports."""
    work()
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), cpu_seconds()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_seconds() - cpu)
    return statistics.median(walls), statistics.median(cpus)


def main() -> None:
    rng = np.random.default_rng(0)
    scores = rng.normal(500, 100, (2, TASKS, SEEDS))
    named = [{f"task{task}": row for task, row in enumerate(arm)} for arm in scores]
    curves = ragged_curves(rng), ragged_curves(rng)
    budgets = dict.fromkeys(curves[0], BUDGET)
    importing = [sys.executable, "-c", "import levergate.stats"]

    contenders = {"scipy.stats.bootstrap": (lambda: with_scipy(*scores), 9)}
    if find_spec("rliable"):
        contenders["rliable"] = (lambda: with_rliable(*scores), 3)
    else:
        print("Leaving out rliable: it is not installed.", file=sys.stderr)
    others = {
        f"compare_curves, {EVALUATIONS} evaluations a run": (
            lambda: compare_curves(*curves, budgets=budgets),
            9,
        ),
        "start Python and import levergate.stats": (lambda: subprocess.check_call(importing), 5),
    }

    ours = timed(lambda: compare(*named), 21)
    print(f"{'':42}{'wall ms':>9}{'CPU ms':>9}{'CPU / ours':>12}")
    print(f"{'levergate.compare':42}{1000 * ours[0]:9.0f}{1000 * ours[1]:9.0f}")
    for name, (work, repeats) in (contenders | others).items():
        wall, cpu = timed(work, repeats)
        ratio = f"{cpu / ours[1]:11.1f}×" if name in contenders else ""
        print(f"{name:42}{1000 * wall:9.0f}{1000 * cpu:9.0f}{ratio}")


if __name__ == "__main__":
    main()
