"""The part of a ledger row that comes from the evidence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from levergate.stats import Comparison, Curve, lever_p_value, lever_verdict

Arm = Mapping[str, Sequence[Curve]]


def evidence_fields(
    comparisons: Mapping[str, Comparison], baseline: Arm, candidate: Arm
) -> dict[str, Any]:
    """A row's verdict, reason, seeds, p_value, measures and curves, as strict JSON.

    `comparisons` holds at least `peak` and `final`; only their tasks' curves are kept.
    """
    peak, final = comparisons["peak"], comparisons["final"]
    verdict, reason = lever_verdict(peak, final)
    arms = {"baseline": baseline, "candidate": candidate}
    return {
        "verdict": verdict,
        "reason": reason,
        "seeds": min(len(arm[task]) for arm in arms.values() for task in final.tasks),
        "p_value": lever_p_value(peak, final),
        **{measure: comparison.to_json() for measure, comparison in comparisons.items()},
        "curves": {
            task: {
                name: [_curve_fields(curve) for curve in arm[task]] for name, arm in arms.items()
            }
            for task in final.tasks
        },
    }


def _curve_fields(curve: Curve) -> dict[str, Any]:
    """In step order. A diverged seed may have stopped before its first evaluation."""
    order = np.argsort(curve.steps, kind="stable")
    episodes = np.asarray(curve.returns, dtype=float)[order]
    with np.errstate(invalid="ignore", over="ignore"):
        means = episodes.mean(axis=1) if episodes.ndim == 2 and len(episodes) else episodes.ravel()
    finite = np.isfinite(means)
    returns = means.astype(object)
    returns[~finite] = None
    return {
        "seed": str(curve.seed),
        "steps": np.asarray(curve.steps)[order].tolist(),
        "returns": returns.tolist(),
        "diverged": bool(curve.diverged or not finite.all()),
    }
