"""The structural-entropy gap of graphs and of their nulls, all partitioned alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from levergate.probes import exact
from levergate.probes.edges import Edges
from levergate.probes.entropy import one_level, two_level
from levergate.probes.louvain import louvain
from levergate.probes.nulls import null_graphs
from levergate.stats.arrays import Floats, Indices

RESOLUTIONS = (0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True, eq=False)
class Gaps:
    """`gap` is [graph], `communities` [graph, node] and `null` [draw, graph]."""

    graphs: Sequence[Floats]
    gap: Floats
    communities: Indices
    null: Floats


def gaps(
    graphs: Sequence[Floats], draws: int, rng: np.random.Generator, with_zeros: bool = False
) -> Gaps:
    """`with_zeros` takes a zero for a measured weight, which the null moves like any other."""
    observed = Edges.of(graphs, with_zeros)
    every = observed.then(null_graphs(observed.repeated(draws), rng))
    communities = best_partitions(every, rng)
    gap = (1 - two_level(every, communities) / one_level(every)).reshape(1 + draws, -1)
    return Gaps(graphs, gap[0], communities[: len(graphs)], gap[1:])


def best_partitions(edges: Edges, rng: np.random.Generator) -> Indices:
    """[graph, node]: the labels of least H2 that could be found."""
    if edges.nodes <= exact.MOST_NODES:
        return exact.best_partition(edges)
    tried = edges.repeated(len(RESOLUTIONS))
    communities = louvain(tried, np.repeat(RESOLUTIONS, edges.count), rng)
    best = two_level(tried, communities).reshape(len(RESOLUTIONS), -1).argmin(axis=0)
    return np.asarray(communities[best * edges.count + np.arange(edges.count)])
