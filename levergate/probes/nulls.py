"""Null graphs, which keep every node's number of edges and the set of weights."""

from dataclasses import replace

import numpy as np

from levergate.probes.edges import Edges

_SWAPS_PER_EDGE = 10
_DRAWN_AT_ONCE = 256


def null_graphs(edges: Edges, rng: np.random.Generator) -> Edges:
    """One null for each graph: double-edge swaps, then a permutation of the weights."""
    shuffled = np.argsort(edges.graph + rng.random(len(edges.graph)) / 2)
    complete = len(edges.graph) == edges.count * edges.nodes * (edges.nodes - 1) // 2
    return replace(edges if complete else _swapped(edges, rng), weight=edges.weight[shuffled])


def _swapped(edges: Edges, rng: np.random.Generator) -> Edges:
    """Each step tries a-b, c-d -> a-d, c-b in every graph.

    A refused swap counts as a step. Counting only successes would favour the graphs that allow
    many, and the null would not be uniform.
    """
    nodes, sizes = edges.nodes, np.bincount(edges.graph)
    # An edge's ends are neighbours here, so one index picks an edge and its direction.
    ends = np.column_stack([edges.first, edges.second]).ravel()
    starts = 2 * (np.cumsum(sizes) - sizes)
    taken = np.tile(np.eye(nodes, dtype=bool), (edges.count, 1, 1))
    taken[edges.graph, edges.first, edges.second] = True
    taken[edges.graph, edges.second, edges.first] = True
    taken, base = taken.ravel(), np.arange(edges.count) * nodes**2
    # Rows a, c, b, d. Old and new edges are each listed in both directions.
    old, new = np.array([2, 3, 0, 1]), np.array([3, 2, 1, 0])
    for _ in range(0, _SWAPS_PER_EDGE * sizes.max(), _DRAWN_AT_ONCE):
        picks = starts + rng.integers(2 * sizes, size=(_DRAWN_AT_ONCE, 2, edges.count))
        for slots in np.concatenate([picks, picks ^ 1], axis=1):
            picked = ends[slots]
            row = base + picked * nodes
            added = row + picked[new]
            allowed = ~(taken[added[0]] | taken[added[1]])
            taken[(row + picked[old]).compress(allowed, axis=1)] = False
            taken[added.compress(allowed, axis=1)] = True
            ends[slots[2:]] = np.where(allowed, picked[:1:-1], picked[2:])
    return replace(edges, first=ends[::2], second=ends[1::2])
