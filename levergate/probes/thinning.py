"""The data behind the report's figures, small enough to commit for every seed."""

import math
from typing import Any

import numpy as np

from levergate.probes.scoring import Decoding
from levergate.probes.structure import Finding
from levergate.stats.arrays import Floats

_POINTS, _NULLS, _EDGES = 200, 100, 300


def figure_data(value: Decoding | None, c2a: Finding) -> dict[str, Any]:
    data: dict[str, Any] = {}
    if value is not None:
        true, decoded = value.target.values, value.fit.held_out
        # An even stride could fall in step with the episodes' length or with a gait.
        rows = np.random.default_rng(0).permutation(len(true))[:_POINTS]
        digits = 3 - math.floor(math.log10(np.ptp(true)))
        data["decoded"] = {
            "true": true[rows].round(digits).tolist(),
            "decoded": decoded[rows].round(digits).tolist(),
        }
    if c2a.gaps is not None and c2a.null is not None:
        data["null_gaps"] = c2a.null[:_NULLS].round(4).tolist()
        data["graph"] = _graph(c2a.gaps.graphs[c2a.shown], c2a.gaps.communities[c2a.shown])
    return data


def _graph(graph: Floats, communities: Any) -> dict[str, Any]:
    """The strongest edges, with weights in hundredths of the largest."""
    first, second = np.nonzero(np.triu(graph))
    weight = graph[first, second]
    kept = np.lexsort((np.random.default_rng(0).random(len(weight)), -weight))[:_EDGES]
    return {
        "communities": np.unique(communities, return_inverse=True)[1].tolist(),
        "edges": len(weight),
        "first": first[kept].tolist(),
        "second": second[kept].tolist(),
        "weight": np.round(100 * weight[kept] / weight.max()).astype(int).tolist(),
    }
