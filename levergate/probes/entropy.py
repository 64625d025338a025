"""Structural entropy of a weighted graph (Li and Pan 2016), in bits."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy


def structural_entropy(adjacency: ArrayLike, communities: ArrayLike | None = None) -> float:
    """H2 of a symmetric [node, node] matrix under a label for each node, or without labels H1."""
    weights = np.asarray(adjacency, float)
    weights = weights / weights.sum()
    degrees = weights.sum(axis=1)
    bits = -xlogy(degrees, degrees).sum()
    if communities is not None:
        member = np.asarray(communities)[:, None] == np.unique(communities)
        bits += xlogy(np.diag(member.T @ weights @ member), degrees @ member).sum()
    return float(bits / np.log(2))
