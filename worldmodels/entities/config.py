"""The entity graph's settings, and its sizes and its flat control's in each profile."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from worldmodels import profiles
from worldmodels.coefficients import trace_floats
from worldmodels.config import Config
from worldmodels.entities.layout import SLOTS


@trace_floats
@dataclass(frozen=True)
class EntityConfig(Config):
    """`latent_size` is that of all the tokens, and `encoder_width` the feed-forward width."""

    layers: int = 2
    heads: int = 4

    @property
    def token_size(self) -> int:
        return self.latent_size // SLOTS

    def flat(self, encoder_width: int) -> Config:
        """TD-MPC2 with the same heads, on a latent the size of one token."""
        values = {spec.name: getattr(self, spec.name) for spec in fields(Config)}
        return Config(**values | {"latent_size": self.token_size, "encoder_width": encoder_width})

    def check(self) -> None:
        super().check()
        if self.latent_size % (SLOTS * self.simnorm_group) or self.token_size % self.heads:
            raise ValueError(
                f"latent_size must be {SLOTS} tokens, each a multiple of simnorm_group and of heads"
            )


def _sized(config: Config, token: int, **changes: float) -> EntityConfig:
    values: dict[str, Any] = asdict(config) | {"latent_size": SLOTS * token, **changes}
    return EntityConfig(**values)


# Rewards on this task are small, and a short run learns them sooner with heavier weights.
_SMALL = {"encoder_width": 32, "batch_size": 32, "reward_weight": 2.0, "value_weight": 1.0}

# With each, the width of encoder that gives the flat control as many parameters.
_SIZES = {
    "debug": (_sized(profiles.DEBUG.config, 16, layers=1), 30),
    "laptop": (_sized(profiles.LAPTOP.config, 32, **_SMALL), 181),
    "paper": (_sized(profiles.PAPER.config, 64), 1148),
}
PROFILES = {
    name: replace(profiles.PROFILES[name], config=config) for name, (config, _) in _SIZES.items()
}
FLAT_PROFILES = {
    name: replace(profiles.PROFILES[name], config=config.flat(width))
    for name, (config, width) in _SIZES.items()
}
