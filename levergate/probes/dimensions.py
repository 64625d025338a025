"""How many directions the latent uses, and how much of it lies in those that value reads."""

import numpy as np

from levergate.probes.arrays import Numbers, in_blocks
from levergate.stats.arrays import Floats


def dimensions(latent: Numbers, gradients: Numbers | None) -> dict[str, float]:
    """The fields of `Decodability` that these arrays define."""
    covariance = _second_moment(latent, latent.mean(axis=0, dtype=float))
    if covariance is None:
        return {}
    found = {"latent_dimension": _effective(covariance)}
    # Centring the gradients would erase a linear value.
    sensitivity = None if gradients is None else _second_moment(gradients, np.zeros(1))
    if sensitivity is not None:
        found["value_dimension"] = _effective(sensitivity)
        rank = round(found["value_dimension"])
        basis = np.linalg.eigh(sensitivity).eigenvectors[:, -rank:]
        found["irrelevant_fraction"] = 1 - float(np.trace(basis.T @ covariance @ basis))
        found["chance_fraction"] = 1 - rank / latent.shape[1]
    return found


def _second_moment(rows: Numbers, centre: Floats) -> Floats | None:
    """Scaled to a trace of one."""
    total = np.zeros((rows.shape[1],) * 2)
    for block in in_blocks(rows):
        block -= centre
        total += block.T @ block
    return total / np.trace(total) if np.trace(total) > 0 else None


def _effective(moment: Floats) -> float:
    """(Σλ)²/Σλ², where Σλ is one and Σλ² the sum of the squared entries."""
    return 1 / float(np.sum(moment**2))
