"""k-means from several starts at once, which share each pass over the latents."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from levergate.probes.arrays import Numbers, in_blocks
from levergate.stats.arrays import Floats, Indices

Points = NDArray[np.float32]

NODES = 128
STARTS = 5
_SEEDED_FROM = 1024
_FITTED_ON = 4096
_ITERATIONS = 8


@dataclass(frozen=True, eq=False)
class Clusters:
    """`node` is [start, state] and `centroids` [start, node, dim]. Some nodes may go unused."""

    node: Indices
    centroids: Floats


def kmeans(latent: Numbers, rng: np.random.Generator) -> Clusters:
    sample = latent[rng.permutation(len(latent))[:_FITTED_ON]].astype(float)
    # Medians, so that one wild state does not cost the others their precision in float32.
    centre = np.median(sample[:NODES], axis=0)
    reach = np.abs(sample[:NODES] - centre).max(axis=1)
    scale = np.median(reach) or reach.max() or 1.0

    def scaled(block: Floats) -> Points:
        return np.asarray(((block - centre) / scale).clip(-1e9, 1e9), np.float32)

    points = scaled(sample)
    centroids = _seeds(points[:_SEEDED_FROM].astype(float), rng)
    for _ in range(_ITERATIONS):
        centroids = _means(points, _nearest(points, centroids), centroids)
    node = np.hstack([_nearest(scaled(block), centroids) for block in in_blocks(latent)])
    return Clusters(node, centroids.astype(float) * scale + centre)


def _seeds(points: Floats, rng: np.random.Generator) -> Points:
    """k-means++ (Arthur and Vassilvitskii 2007)."""
    products = points @ points.T
    distance = np.diag(products)[:, None] + np.diag(products) - 2 * products
    chosen = [rng.integers(len(points), size=STARTS)]
    nearest = distance[chosen[0]]
    for _ in range(NODES - 1):
        running = nearest.clip(0).cumsum(axis=1)
        chosen.append((running < rng.random((STARTS, 1)) * running[:, -1:]).sum(axis=1))
        nearest = np.minimum(nearest, distance[chosen[-1]])
    return points[np.transpose(chosen)].astype(np.float32)


def _nearest(points: Points, centroids: Points) -> Indices:
    flat = centroids.reshape(STARTS * NODES, -1)
    closeness = points @ flat.T
    closeness -= np.sum(flat**2, axis=1) / 2
    return np.asarray(closeness.reshape(-1, STARTS, NODES).argmax(axis=2).T)


def _means(points: Points, node: Indices, previous: Points) -> Points:
    rows = (node + NODES * np.arange(STARTS)[:, None]).ravel()
    columns = np.tile(np.arange(len(points)), STARTS)
    member = csr_array(
        (np.ones(len(rows), np.float32), (rows, columns)), (STARTS * NODES, len(points))
    )
    sizes = member.sum(axis=1).reshape(STARTS, NODES, 1)
    sums = (member @ points).reshape(previous.shape)
    return np.asarray(np.divide(sums, sizes, out=previous.copy(), where=sizes > 0))
