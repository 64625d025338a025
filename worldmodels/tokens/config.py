"""The token transformer's settings, and its sizes in each profile."""

from dataclasses import dataclass, replace

from worldmodels import profiles
from worldmodels.coefficients import trace_floats
from worldmodels.config import Config


@trace_floats
@dataclass(frozen=True)
class TokenConfig(Config):
    """Of `Config`, it ignores the planner's settings, SimNorm, ρ, Q's and the encoder's rate."""

    latent_size: int = 256  # of an embedding, and of a token
    horizon: int = 32  # the tokens in a window
    layers: int = 4
    heads: int = 4
    feed_forward: int = 1024

    batch_size: int = 64
    learning_rate: float = 1e-4
    consistency_weight: float = 1.0
    observation_weight: float = 1.0
    reward_weight: float = 1.0

    imagined_steps: int = 15
    imagined_starts: int = 4  # from each window
    return_lambda: float = 0.95
    entropy_weight: float = 3e-4
    behaviour_rate: float = 3e-5  # of the actor and the critic

    def check(self) -> None:
        if self.latent_size % self.heads:
            raise ValueError("latent_size must be a multiple of heads")
        if self.imagined_steps > self.horizon:
            raise ValueError("imagined_steps may not exceed horizon, the tokens in a window")


_SMALL = TokenConfig(
    latent_size=32,
    encoder_width=64,
    width=64,
    bins=31,
    bin_limit=6.0,
    horizon=16,
    layers=2,
    feed_forward=64,
    batch_size=16,
    learning_rate=2e-3,
    target_rate=0.05,
    imagined_steps=8,
    imagined_starts=2,
    behaviour_rate=1e-3,
)
_TINY = replace(
    _SMALL,
    latent_size=16,
    encoder_width=16,
    width=16,
    horizon=8,
    feed_forward=16,
    batch_size=4,
    imagined_steps=3,
)

PROFILES = {
    "debug": replace(profiles.DEBUG, config=_TINY),
    "laptop": replace(profiles.LAPTOP, config=_SMALL),
    "paper": replace(profiles.PAPER, config=TokenConfig()),
}
