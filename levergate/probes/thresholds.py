"""The criterion's pass marks and graph variants. Fix them before looking at a result."""

from dataclasses import dataclass

from levergate.errors import LevergateError


@dataclass(frozen=True)
class Thresholds:
    """
    Attributes:
        r2: C1 passes at this held-out R² for V.
        gap, margin: C2a needs this gap, and this much of it above the null's mean.
        alignment: C2b needs this much above the null's mean.
        p: the level of every permutation test.
        critic_only: flag a Monte-Carlo R² below this.
        uninformative: flag a control that comes this close to the latent.
        collapse: the fall in R² at a held-out object count that counts as a collapse.
        kept_transitions: the share of the transition graph's edges that is kept.
        neighbours: the edges of each node in the kNN graph.
        attended: the edges that each token keeps in the attention graph.
    """

    r2: float = 0.95
    gap: float = 0.10
    margin: float = 0.05
    alignment: float = 0.10
    p: float = 0.05
    critic_only: float = 0.5
    uninformative: float = 0.02
    collapse: float = 0.15
    kept_transitions: float = 0.2
    neighbours: int = 5
    attended: int = 4

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in ("neighbours", "attended"):
                if not isinstance(value, int) or value < 1:
                    raise LevergateError(f"Thresholds.{name} is {value!r}: give a count from 1.")
            elif not isinstance(value, int | float) or not 0 < value <= 1:
                raise LevergateError(f"Thresholds.{name} is {value!r}: give a number in (0, 1].")
