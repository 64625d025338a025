"""The graphs that C2a reads, as symmetric [node, node] matrices with a zero diagonal."""

import numpy as np

from levergate.probes.kmeans import NODES
from levergate.stats.arrays import Floats, Indices

LAG = 4


def symmetrised(matrix: Floats) -> Floats:
    return np.asarray((matrix + matrix.T) / 2 * (1 - np.eye(len(matrix))))


def move_starts(episode: Indices) -> Indices:
    """The states whose episode goes on for `LAG` more steps."""
    return np.flatnonzero(episode[:-LAG] == episode[LAG:])


def transitions(node: Indices, episode: Indices) -> Floats:
    starts = move_starts(episode)
    return count_moves(node[starts], node[starts + LAG])


def count_moves(before: Indices, after: Indices) -> Floats:
    moves = np.bincount(before * NODES + after, minlength=NODES**2)
    return symmetrised(moves.reshape(NODES, NODES).astype(float))


def cosines(centroids: Floats, used: Indices) -> Floats:
    """A negative cosine is no edge, and a centroid that holds no state has none."""
    norms = np.linalg.norm(centroids, axis=1, keepdims=True)
    real = np.isin(np.arange(len(centroids)), used)[:, None] & (norms > 0)
    directions = np.divide(centroids, norms, out=np.zeros_like(centroids), where=real)
    return symmetrised((directions @ directions.T).clip(0))


def strongest_share(graph: Floats, share: float, rng: np.random.Generator) -> Floats:
    """Counts tie often, and breaking ties by position would pack the kept edges together."""
    first, second = np.nonzero(np.triu(graph))
    order = np.lexsort((rng.random(len(first)), -graph[first, second]))
    chosen = order[: round(share * len(order))]
    kept = np.zeros(graph.shape, bool)
    kept[first[chosen], second[chosen]] = True
    return np.asarray(graph * (kept | kept.T))


def strongest_of_each(graph: Floats, count: int, rng: np.random.Generator) -> Floats:
    """The edges that are among the `count` strongest of either end, with ties broken at random."""
    order = np.lexsort((rng.random(graph.shape), -graph))
    kept = np.zeros(graph.shape, bool)
    np.put_along_axis(kept, order[:, :count], True, axis=1)
    return np.asarray(graph * (kept | kept.T))
