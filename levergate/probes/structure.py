"""C2a: does a graph have more community structure than its null?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from levergate.probes.gaps import Gaps, gaps
from levergate.probes.jackknife import half_width
from levergate.probes.results import Structure
from levergate.probes.thresholds import Thresholds
from levergate.stats.arrays import ROUNDING, Floats

NULLS = 100
MIN_NODES = 6
# A small graph has few partitions, so its p is coarse and sits close to the level.
_NULLS_OF_A_SMALL_GRAPH = 999
_SMALL = 16


@dataclass(frozen=True, eq=False)
class Finding:
    """`null` is what `result.gap` was compared with, and `shown` the graph that stands for it."""

    result: Structure
    gaps: Gaps | None = None
    null: Floats | None = None
    shown: int = 0


def undecided(name: str, reason: str) -> Finding:
    return Finding(Structure(name, None, reason))


def pooled(
    name: str, graphs: Sequence[Floats], thresholds: Thresholds, rng: np.random.Generator
) -> Finding:
    """For versions of one graph, from several k-means starts. They share the nulls."""
    if reason := next(filter(None, (_unfit(name, graph) for graph in graphs)), None):
        return undecided(name, reason)
    found = gaps(graphs, NULLS // len(graphs), rng)
    means = found.null.mean(axis=0)
    margins = found.gap - means
    null = (found.null - means + means.mean()).ravel()
    p = float(np.median(p_value(found.gap, found.null)))
    error = margins.std(ddof=1) / math.sqrt(len(graphs))
    result = _judged(name, found.gap.mean(), null, p, error, len(graphs) - 1, thresholds)
    return Finding(result, found, null, int(np.argsort(margins)[len(graphs) // 2]))


def best_of(
    name: str, layers: Sequence[Floats], thresholds: Thresholds, rng: np.random.Generator
) -> Finding:
    """For the layer with the widest margin. Each draw of the null gets the same choice."""
    usable = [index for index, layer in enumerate(layers) if not _unfit(name, layer)]
    if not usable:
        return undecided(name, str(_unfit(name, layers[0])))
    found = gaps([layers[index] for index in usable], NULLS, rng)
    means = found.null.mean(axis=0)
    best = int(np.argmax(found.gap - means))
    null = means[best] + (found.null - means).max(axis=1)
    each = {
        f"layer {index}": _against(name, gap, draws, thresholds)
        for index, gap, draws in zip(usable, found.gap, found.null.T, strict=True)
    }
    result = _against(name, found.gap[best], null, thresholds)
    reason = f"{result.reason} Layer {usable[best]} has the widest margin."
    return Finding(replace(result, reason=reason, others=each), found, null, best)


def over_all_pairs(
    name: str, graph: Floats, thresholds: Thresholds, rng: np.random.Generator
) -> Finding:
    """For a weight measured on every pair.

    Swaps would turn disjoint pairs into other disjoint pairs, and so hide the plainest structure.
    """
    if not graph.any():
        return undecided(name, str(_too_small(name, 0)))
    draws = _NULLS_OF_A_SMALL_GRAPH if len(graph) <= _SMALL else NULLS
    found = gaps([graph], draws, rng, with_zeros=True)
    result = _against(name, found.gap[0], found.null[:, 0], thresholds)
    if reason := _too_small(name, len(graph)):
        result = replace(result, passed=None, reason=reason)
    return Finding(result, found, found.null[:, 0])


def p_value(observed: Floats | float, null: Floats) -> Floats:
    """Along the first axis of `null`. A tie counts against the observation."""
    return np.asarray((1 + np.sum(null >= observed - ROUNDING, axis=0)) / (1 + len(null)))


def _unfit(name: str, graph: Floats) -> str | None:
    """Why swaps could not tell structure from chance in `graph`."""
    neighbours = np.count_nonzero(graph, axis=0)
    if reason := _too_small(name, int(np.count_nonzero(neighbours))):
        return reason
    if neighbours.max() == 1:
        return f"The {name} graph is disconnected into pairs, and so is every one of its nulls."
    return None


def _too_small(name: str, nodes: int) -> str | None:
    if nodes >= MIN_NODES:
        return None
    if nodes == 0:
        return f"The {name} graph has no edges."
    return f"The {name} graph joins {nodes} nodes, and needs {MIN_NODES} to beat its null."


def _against(name: str, gap: float, null: Floats, thresholds: Thresholds) -> Structure:
    error = null.std(ddof=1) / math.sqrt(len(null))
    return _judged(name, gap, null, float(p_value(gap, null)), error, len(null) - 1, thresholds)


def _judged(
    name: str,
    gap: float,
    null: Floats,
    p: float,
    error: float,
    freedom: int,
    thresholds: Thresholds,
) -> Structure:
    gap, null_gap, reach = float(gap), float(null.mean()), half_width(float(error), freedom)
    margin = gap - null_gap
    found = f"The {name} graph's margin over its null is {margin:+.3f}"
    passed: bool | None
    if gap < thresholds.gap:
        passed, reason = False, f"The {name} graph's gap is {gap:.3f}, below {thresholds.gap:g}."
    elif abs(margin - thresholds.margin) < 2 * error:
        passed, reason = None, f"{found}, within two standard errors of {thresholds.margin:g}."
    elif margin < thresholds.margin:
        passed, reason = False, f"{found}, below {thresholds.margin:g}."
    elif p > thresholds.p:
        passed, reason = None, f"{found}, but the null varies too much to tell (p = {p:.2g})."
    else:
        passed, reason = True, f"{found}, which reaches {thresholds.margin:g} (p = {p:.2g})."
    return Structure(name, passed, reason, gap, null_gap, margin, margin - reach, margin + reach, p)
