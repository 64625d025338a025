"""The partition of least structural entropy, for graphs small enough to search in full.

On a small dense graph Louvain jumps from one community to singletons, and both have a gap of zero.
A margin would then measure which side of that jump each graph falls on.
"""

import numpy as np
from scipy.special import xlogy

from levergate.probes.edges import Edges
from levergate.stats.arrays import Indices

MOST_NODES = 10


def best_partition(edges: Edges) -> Indices:
    """[graph, node] labels. H2 is a sum over communities, so each subset is solved once."""
    subsets, graphs = np.arange(2**edges.nodes), np.arange(edges.count)
    member = subsets[:, None] >> np.arange(edges.nodes) & 1
    weights = np.zeros((edges.nodes, edges.nodes, edges.count))
    weights[edges.first, edges.second, edges.graph] = 2 * edges.weight
    uncut = np.tensordot(member[:, :, None] * member[:, None, :], weights)
    cost = xlogy(uncut, member @ edges.degrees().T)

    least, choice = np.zeros(cost.shape), np.zeros(cost.shape, np.intp)
    for subset in subsets[1:]:
        with_lowest = subsets[(subsets & ~subset == 0) & (subsets & subset & -subset > 0)]
        totals = cost[with_lowest] + least[subset ^ with_lowest]
        least[subset], choice[subset] = totals.min(axis=0), with_lowest[totals.argmin(axis=0)]

    labels, left = np.zeros((edges.count, edges.nodes), np.intp), np.full(edges.count, subsets[-1])
    for label in range(edges.nodes):
        community = choice[left, graphs]
        labels += label * member[community]
        left ^= community
    return labels
