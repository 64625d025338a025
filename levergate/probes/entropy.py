"""Structural entropy of a weighted graph, in bits."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from levergate.errors import LevergateError
from levergate.probes.arrays import check_finite, shaped
from levergate.probes.edges import Edges
from levergate.stats.arrays import Floats, Indices


def structural_entropy(adjacency: ArrayLike, communities: ArrayLike | None = None) -> float:
    """H2 of a symmetric [node, node] matrix under a label for each node, or without labels H1.

    A diagonal entry counts once towards its node's degree, and never towards a cut.
    """
    matrix = shaped(adjacency, "adjacency", {"node": None, "other node": None}).astype(float)
    check_finite(matrix, "adjacency")
    tolerance = 1e-5 * matrix.max()
    if len(matrix) != len(matrix.T) or np.abs(matrix - matrix.T).max() > abs(tolerance):
        raise LevergateError("`adjacency` is not symmetric: give (A + A.T) / 2 of a square A.")
    if matrix.min() < 0 or not matrix.any():
        raise LevergateError("`adjacency` needs at least one edge, and no negative weight.")
    edges = Edges.of([(matrix + matrix.T) / 2])
    if communities is None:
        return float(one_level(edges)[0])
    labels = shaped(communities, "communities", {"node": len(matrix)})
    return float(two_level(edges, np.unique(labels, return_inverse=True)[1][None])[0])


def one_level(edges: Edges) -> Floats:
    """H1 of each graph."""
    degrees = edges.degrees()
    return np.asarray(-xlogy(degrees, degrees).sum(axis=1) / math.log(2))


def two_level(edges: Edges, communities: Indices) -> Floats:
    """H2 of each graph. `communities` is [graph, node], with labels below the number of nodes."""
    first, second = communities[edges.graph, edges.first], communities[edges.graph, edges.second]
    volume = edges.totals(first, edges.weight) + edges.totals(second, edges.weight)
    uncut = edges.totals(first, 2 * edges.weight * (first == second))
    return np.asarray(one_level(edges) + xlogy(uncut, volume).sum(axis=1) / math.log(2))
