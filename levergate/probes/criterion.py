"""The redundancy criterion: three probes, one verdict."""

import numpy as np

from levergate.probes.results import Alignment, Criterion, Decodability, Structure
from levergate.probes.rollouts import Rollouts
from levergate.probes.thresholds import Thresholds

DEFAULTS = Thresholds()


def probe(rollouts: Rollouts, thresholds: Thresholds = DEFAULTS) -> Criterion:
    """Whether an abstraction objective has room to help the model that gave `rollouts`."""
    episodes, steps, dimensions = np.shape(rollouts.latent)
    reason = "No probe has run."
    return Criterion(
        "inconclusive",
        "none",
        reason,
        "monolithic",
        Decodability(None, reason),
        Structure("transition", None, reason),
        Alignment(None, reason),
        None,
        episodes,
        episodes * steps,
        dimensions,
        0.99,
        thresholds,
    )
