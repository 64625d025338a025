"""Motion phase, and what is left of a target or of the communities once it is known."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from levergate.probes.arrays import varies
from levergate.probes.episodes import Episodes
from levergate.stats.arrays import Floats, Indices

_BINS = 16


@dataclass(frozen=True, eq=False)
class Phase:
    """Each state's `bin` and, for an angle, its place `within` the bin."""

    bin: Indices
    within: Floats | None = None

    def at(self, rows: Indices) -> "Phase":
        bins = np.unique(self.bin[rows], return_inverse=True)[1]
        return Phase(bins, None if self.within is None else self.within[rows])

    def residual(self, values: Floats) -> Floats:
        """An angle's bins lose their slope too, or finer communities would explain the sawtooth."""
        residual = self._centred(values)
        if self.within is not None:
            place = self._centred(self.within)
            slope = np.bincount(self.bin, place * residual) / (
                np.bincount(self.bin, place**2) + 1e-9
            )
            residual -= slope[self.bin] * place
        return residual

    def share_of_variance(self, values: Floats) -> float:
        """Adjusted for the number of bins, which would explain 1/episodes of anything."""
        freedom = max(1, len(values) - int(self.bin.max()) - 1)
        return max(
            0.0, float(1 - np.sum(self.residual(values) ** 2) / freedom / values.var(ddof=1))
        )

    def share_of_entropy(self, labels: Indices, rng: np.random.Generator) -> float:
        """Against shuffled labels, since a few episodes a step cannot show many communities."""
        left, by_chance = self._entropy_left(labels), self._entropy_left(rng.permutation(labels))
        return max(0.0, 1 - left / by_chance) if by_chance > 1e-9 else 0.0

    def _centred(self, values: Floats) -> Floats:
        return np.asarray(
            values - (np.bincount(self.bin, values) / np.bincount(self.bin))[self.bin]
        )

    def _entropy_left(self, labels: Indices) -> float:
        joint = np.unique(self.bin * (labels.max() + 1) + labels, return_counts=True)[1]
        return float(
            entr(joint / len(labels)).sum() - entr(np.bincount(self.bin) / len(labels)).sum()
        )


def phase_of(episodes: Episodes) -> Phase | None:
    """None if the joint states span no plane, and so have no angle."""
    if episodes.joint_state is None:
        return Phase(episodes.step)
    joints = episodes.joint_state[:, varies(episodes.joint_state)].astype(float)
    if joints.shape[1] < 2:
        return None
    # Positions and velocities differ in units, and a flat ellipse would crowd into two bins.
    joints = (joints - joints.mean(axis=0)) / joints.std(axis=0)
    variances, axes = np.linalg.eigh(joints.T @ joints)
    if variances[-2] < 1e-9 * variances[-1]:
        return None
    turns = np.arctan2(*(joints @ axes[:, -2:] / np.sqrt(variances[-2:])).T) / (2 * np.pi)
    bins, within = np.divmod(turns * _BINS, 1)
    return Phase(bins.astype(np.intp) % _BINS, within)
