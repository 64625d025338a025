"""A longer horizon, for training and planning, whose step t is weighted by ρ^t."""

from dataclasses import dataclass, replace

import jax

from levers._measures import relative_errors
from worldmodels import Config, Lever, Model, Trained, diagnostic


@dataclass(frozen=True)
class ConsistencyHorizon(Lever):
    """Weighting late steps nearly as much as early ones makes long plans accurate."""

    horizon: int = 9
    rho: float = 0.9

    def configure(self, config: Config) -> Config:
        return replace(config, horizon=self.horizon, rho=self.rho)

    def window(self, model: Model) -> int:
        """So that an arm with a shorter horizon is measured as far ahead."""
        return self.horizon

    @diagnostic
    def last_step_error(self, trained: Trained) -> jax.Array:
        return relative_errors(trained.held_out)[-1]
