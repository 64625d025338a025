"""C2b for entities: do the strongest edges join the pairs that the task couples?"""

import math
from itertools import combinations

import numpy as np

from levergate.probes.results import Alignment
from levergate.probes.structure import p_value
from levergate.probes.thresholds import Thresholds
from levergate.stats.arrays import Bools, Floats

_NULLS = 5999


def recovery(
    name: str, graph: Floats, known: Bools | None, thresholds: Thresholds, rng: np.random.Generator
) -> Alignment:
    """`graph` and `known` are symmetric, [entity, entity]."""
    if known is None:
        return Alignment(None, "`known_pairs` is missing, so the edges have nothing to match.")
    if not graph.any():
        return Alignment(None, f"The {name} graph has no edges.")
    upper = np.triu_indices(len(graph), 1)
    weights, truth = graph[upper], known[upper]
    if truth.all() or not truth.any():
        return Alignment(None, "`known_pairs` must hold some of the pairs, but not all.")

    observed, null, p, placements = _against_chance(weights, truth, rng)
    passed: bool | None = p <= thresholds.p
    reason = (
        f"The {name} graph ranks the known pairs with average precision {observed:.2f}, "
        f"against {null.mean():.2f} by chance (p = {p:.2g})."
    )
    if (least := 1 / min(placements, _NULLS + 1)) > thresholds.p:
        passed = None
        reason = f"Even perfect recovery would give p = {least:.2g} here: probe more objects."
    elif passed and (by_role := _p_by_role(graph, known, rng)) > thresholds.p:
        passed = None
        reason += (
            " But the known pairs join entities of one role, and a model that only tells the roles "
            f"apart would do as well with p = {by_role:.2g}."
        )
    return Alignment(
        passed=passed,
        reason=reason,
        alignment=observed,
        null_alignment=float(null.mean()),
        margin=observed - float(null.mean()),
        p=p,
        failure="unrelated" if passed is False else None,
    )


def _against_chance(
    weights: Floats, truth: Bools, rng: np.random.Generator
) -> tuple[float, Floats, float, int]:
    """The average precision, its null and p, and the number of ways to place the known pairs."""
    observed = float(_average_precision(weights, truth[None])[0])
    placements = math.comb(len(truth), int(truth.sum()))
    if placements <= _NULLS:
        chosen = np.array(list(combinations(range(len(truth)), int(truth.sum()))))
        null = _average_precision(weights, (chosen[..., None] == np.arange(len(truth))).any(axis=1))
        # The observation is one of the placements already, and must not count twice.
        p = float(p_value(observed, np.delete(null, np.abs(null - observed).argmin())))
    else:
        null = _average_precision(weights, rng.permuted(np.tile(truth, (_NULLS, 1)), axis=1))
        p = float(p_value(observed, null))
    return observed, null, p, placements


def _p_by_role(graph: Floats, known: Bools, rng: np.random.Generator) -> float:
    """The same test on one mean weight for each pair of roles.

    Entities with the same partners share a role. A model that ignores their order gives all pairs
    between two roles much the same weight, so those pairs are one observation and not many.
    """
    roles = np.unique(known | np.eye(len(known), dtype=bool), axis=0, return_inverse=True)[
        1
    ].ravel()
    first, second = np.triu_indices(len(graph), 1)
    pairs = np.sort([roles[first], roles[second]], axis=0)
    kinds = np.unique(pairs, axis=1, return_inverse=True)[1].ravel()
    if kinds.max() + 1 == len(kinds):
        return 0.0
    weights = np.bincount(kinds, graph[first, second]) / np.bincount(kinds)
    return _against_chance(weights, np.bincount(kinds, known[first, second]) > 0, rng)[2]


def _average_precision(weights: Floats, truths: Bools) -> Floats:
    """For each row of `truths`. Tied weights are retrieved together, so order cannot help."""
    order = np.argsort(-weights)
    last_of_tie = np.flatnonzero(np.diff(weights[order], append=-np.inf))
    hits = truths[:, order].cumsum(axis=1, dtype=np.int16)[:, last_of_tie]
    gained = np.diff(hits, axis=1, prepend=np.int16(0))
    return np.asarray(np.sum(gained * (hits / (last_of_tie + 1)), axis=1) / hits[:, -1])
