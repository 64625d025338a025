"""The redundancy criterion on plain arrays: can an abstraction objective help this model?"""

from levergate.probes.archive import load, save
from levergate.probes.criterion import probe
from levergate.probes.entropy import structural_entropy
from levergate.probes.results import Criterion
from levergate.probes.rollouts import Rollouts
from levergate.probes.thresholds import Thresholds

__all__ = ["Criterion", "Rollouts", "Thresholds", "load", "probe", "save", "structural_entropy"]
