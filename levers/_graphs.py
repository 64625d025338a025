"""Graphs and their communities for refits, built as the probes build theirs."""

import numpy as np

from levergate.probes.edges import Edges
from levergate.probes.gaps import best_partitions
from levergate.probes.graphs import count_moves, strongest_share, symmetrised
from levergate.probes.kmeans import NODES, kmeans
from levergate.probes.louvain import louvain

__all__ = ["NODES", "boundary_scores", "communities", "modularity", "sparse", "transition_graph"]


def sparse(graph: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Its strongest 20% of edges, without loops."""
    return strongest_share(symmetrised(graph), 0.2, random)


def transition_graph(
    before: np.ndarray, after: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes [node, latent], and the sparse graph of these moves between them."""
    clusters = kmeans(np.concatenate([before, after]), random)
    moves = count_moves(*np.split(clusters.node[0], 2))
    return clusters.centroids[0], sparse(moves, random)


def boundary_scores(graph: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The share of each node's edge weight that leaves its community. 0 for an isolated node."""
    if not graph.any():
        return np.zeros(len(graph))
    labels = best_partitions(Edges.of([graph]), random)[0]
    leaving, degrees = np.sum(graph * (labels[:, None] != labels), axis=1), graph.sum(axis=1)
    return np.asarray(leaving / np.where(degrees > 0, degrees, 1))


def communities(graph: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Louvain's label for each node, below the number of nodes."""
    return np.asarray(louvain(Edges.of([graph]), np.ones(1), random)[0])


def modularity(graph: np.ndarray, labels: np.ndarray) -> float:
    """Newman's (2006)."""
    weights = graph / graph.sum()
    expected = np.outer(weights.sum(axis=1), weights.sum(axis=1))
    return float(np.sum((weights - expected) * (labels[:, None] == labels)))
