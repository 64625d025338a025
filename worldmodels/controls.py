"""Two levers whose effect is known, for testing the harness."""

from dataclasses import dataclass, replace

from worldmodels.config import Config
from worldmodels.lever import Lever


@dataclass(frozen=True)
class NoConsistency(Lever):
    """Without the consistency loss, the dynamics are trained only through reward and value."""

    def configure(self, config: Config) -> Config:
        return replace(config, consistency_weight=0.0)


@dataclass(frozen=True)
class Placebo(Lever):
    """Redrawing every random number changes every run, and the expected return not at all."""

    def configure(self, config: Config) -> Config:
        return replace(config, stream=config.stream + 1)
