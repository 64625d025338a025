"""The Louvain method (Blondel et al. 2008), on many graphs in lockstep.

One probe partitions over a thousand small graphs. Each step here moves one node of every graph,
so each graph still sees the sequential algorithm. Node n of graph g has the index n * count + g.
"""

import numpy as np
from scipy.sparse import coo_array

from levergate.probes.edges import Edges
from levergate.stats.arrays import Floats, Indices

# Smaller gains in modularity are rounding, and could move a node back and forth for ever.
_LEAST_GAIN = 1e-12


def louvain(edges: Edges, resolution: Floats, rng: np.random.Generator) -> Indices:
    """[graph, node] labels, for a resolution for each graph. Isolated nodes stay alone."""
    count, size = edges.count, edges.count * edges.nodes
    # Nodes are visited in a random order: a real graph's numbering must not favour it over a null.
    order = rng.permuted(np.tile(np.arange(edges.nodes), (count, 1)), axis=1)
    member = order * count + np.arange(count)[:, None]
    present = edges.weight > 0
    ends = [member[edges.graph, end][present] for end in (edges.first, edges.second)]
    source, target = np.concatenate(ends), np.concatenate(ends[::-1])
    weight = np.tile(edges.weight[present], 2)
    degree = np.bincount(source, weight, size).astype(float)
    while True:
        between = source != target
        links = coo_array((weight[between], (source[between], target[between])), (size, size))
        merged = links.tocsr().tocoo()
        source, target, weight = merged.row.astype(int), merged.col.astype(int), merged.data
        community = _moved(source, target, weight, degree, resolution)
        if (community == np.arange(size)).all():
            return np.asarray(member // count)
        used = np.zeros(size, bool)
        used[community] = True
        rank = used.reshape(-1, count).cumsum(axis=0) - 1
        community = (rank * count + np.arange(count)).ravel()[community]
        member, source, target = community[member], community[source], community[target]
        degree = np.bincount(community, degree, size).astype(float)


def _moved(
    source: Indices, target: Indices, weight: Floats, degree: Floats, resolution: Floats
) -> Indices:
    """Each node's community once no move raises modularity. Edges are in order of `source`."""
    count = len(resolution)
    community, volume, link = np.arange(len(degree)), degree.copy(), np.zeros(len(degree))
    graph = source % count
    pull = (degree.reshape(-1, count) * resolution).ravel()
    while len(source):
        before = community.copy()
        bounds = np.searchsorted(source, np.arange(0, len(degree) + 1, count))
        for position in np.flatnonzero(np.diff(bounds)):
            nodes = slice(position * count, (position + 1) * count)
            span = slice(bounds[position], bounds[position + 1])
            own, offered, graphs = community[nodes], community[target[span]], graph[span]
            np.add.at(link, offered, weight[span])
            volume[own] -= degree[nodes]
            gain = link[offered] - pull[nodes][graphs] * volume[offered]
            best = link[own] - pull[nodes] * volume[own] + _LEAST_GAIN
            better = np.flatnonzero(gain > best[graphs])
            np.maximum.at(best, graphs[better], gain[better])
            winners = better[gain[better] == best[graphs[better]]]
            own[graphs[winners]] = offered[winners]
            volume[own] += degree[nodes]
            link[offered] = 0
        unsettled = (community != before).reshape(-1, count).any(axis=0)[graph]
        source, target, weight, graph = (
            source[unsettled],
            target[unsettled],
            weight[unsettled],
            graph[unsettled],
        )
    return community
