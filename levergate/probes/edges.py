"""Many small graphs as one list of edges, so that NumPy works on all of them at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from levergate.stats.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Edges:
    """`count` undirected graphs of `nodes` nodes. Arrays are [edge], in order of `graph`.

    Each edge is listed once, and each graph's weights sum to one half, so its degrees sum to one.
    """

    count: int
    nodes: int
    graph: Indices
    first: Indices
    second: Indices
    weight: Floats

    @classmethod
    def of(cls, graphs: Sequence[Floats], with_zeros: bool = False) -> "Edges":
        """From symmetric matrices of one size, none empty. `with_zeros` lists every pair."""
        upper = np.triu(np.array(graphs, float))
        upper /= 1 + np.eye(upper.shape[1])
        upper /= upper.max(axis=(1, 2), keepdims=True)
        upper /= 2 * upper.sum(axis=(1, 2), keepdims=True)
        graph, first, second = np.nonzero(np.triu(np.ones_like(upper), 1) if with_zeros else upper)
        return cls(len(upper), upper.shape[1], graph, first, second, upper[graph, first, second])

    def repeated(self, times: int) -> "Edges":
        """All the graphs, then all of them again, and so on."""
        graph = (self.count * np.arange(times)[:, None] + self.graph).ravel()
        first, second = np.tile(self.first, times), np.tile(self.second, times)
        weight = np.tile(self.weight, times)
        return Edges(self.count * times, self.nodes, graph, first, second, weight)

    def then(self, other: "Edges") -> "Edges":
        return Edges(
            self.count + other.count,
            self.nodes,
            np.append(self.graph, other.graph + self.count),
            np.append(self.first, other.first),
            np.append(self.second, other.second),
            np.append(self.weight, other.weight),
        )

    def totals(self, slots: Indices, weights: Floats) -> Floats:
        """[graph, slot]: the sum of `weights` over the edges that `slots` puts there."""
        sums = np.bincount(self.graph * self.nodes + slots, weights, self.count * self.nodes)
        return sums.reshape(self.count, self.nodes).astype(float, copy=False)

    def degrees(self) -> Floats:
        return self.totals(self.first, self.weight) + self.totals(self.second, self.weight)
