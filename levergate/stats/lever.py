"""A lever's verdict, from its peak and its final."""

import math

import numpy as np

from levergate.stats.arrays import Floats
from levergate.stats.comparison import Comparison
from levergate.stats.interval import ALPHA, cluster_chance


def lever_verdict(peak: Comparison, final: Comparison) -> tuple[str, str]:
    """The verdict and a sentence that says why. Harm on one measure outranks a win on the other."""
    both = (peak, final)
    reason = f"Peak {_outcome(peak)}; final {_outcome(final)}."
    if any(measure.verdict == "harmful" for measure in both):
        return "harmful", reason
    if all(measure.wins() for measure in both):
        return "win", "Peak and final both win."
    if any(measure.wins() for measure in both):
        return "split", reason
    if all(measure.verdict == "null" for measure in both):
        harmed = ", ".join(dict.fromkeys(peak.harmed + final.harmed))
        harm = f", and it harms {harmed}" if harmed else ""
        return "null", f"A gain worth having is ruled out on both peak and final{harm}."
    return "inconclusive", reason


def lever_p_value(peak: Comparison, final: Comparison) -> float:
    """For the claim that both measures gain, on the scale of a design with a single look."""
    return max(_p_value(peak), _p_value(final))


def _p_value(measure: Comparison) -> float:
    if measure.overall.p_value is None:
        return 1.0
    # Holm reads far into the tail, where a t distribution promises more than few seeds can show.
    least = math.prod(
        cluster_chance(task.n_baseline, task.n_candidate) for task in measure.tasks.values()
    )
    return max(least, float(across_looks(measure.overall.p_value, measure.alpha)))


def across_looks(p_value: float | Floats, level: float) -> Floats:
    """A look holds only its share of the error, so its p-value is divided by that share."""
    adjusted: Floats = np.minimum(1.0, p_value * max(1.0, ALPHA / level))
    return adjusted


def _outcome(measure: Comparison) -> str:
    overall = measure.overall
    harm = f"harms {', '.join(measure.harmed)}" if measure.harmed else ""
    if overall.verdict == "harmful":
        return "is harmful"
    if measure.wins():
        return "wins"
    if overall.verdict == "win":
        return f"gains overall but {harm or 'the candidate diverges more often'}"
    outcome = f"is {overall.verdict}"
    if overall.seeds_needed:
        outcome += f" (about {overall.seeds_needed} seeds would settle it)"
    return f"{outcome} and {harm}" if harm else outcome
