"""The agent's settings. Defaults are the official 5M-parameter TD-MPC2 (Hansen et al. 2024)."""

from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any

from worldmodels.coefficients import static, trace_floats


@trace_floats
@dataclass(frozen=True)
class Config:
    """What a lever may change. The task, budget and evaluation are not here: see `Schedule`."""

    # Networks
    latent_size: int = 512
    simnorm_group: int = 8
    encoder_width: int = 256
    width: int = 512
    q_heads: int = 5
    q_dropout: float = static(0.01)
    bins: int = 101
    bin_limit: float = static(10.0)

    # Learning
    batch_size: int = 256
    replay_capacity: int = 1_000_000
    horizon: int = 3
    rho: float = 0.5
    discount: float = 0.99  # set for each task from its episode length
    consistency_weight: float = 20.0
    reward_weight: float = 0.1
    value_weight: float = 0.1
    termination_weight: float = 1.0
    entropy_weight: float = 1e-4
    learning_rate: float = 3e-4
    encoder_rate_scale: float = 0.3
    gradient_clip: float = 20.0
    target_rate: float = 0.01

    # Planning
    iterations: int = 6  # two more on tasks with 20 or more action dimensions
    samples: int = 512
    elites: int = 64
    policy_rollouts: int = 24
    temperature: float = 0.5
    min_deviation: float = 0.05
    max_deviation: float = 2.0

    # Mixed into the seed: another value redraws every random number and changes nothing else.
    stream: int = 0

    def check(self) -> None:
        """Raises ValueError where the settings of this kind of model contradict each other."""
        if self.latent_size % self.simnorm_group:
            raise ValueError("latent_size must be a multiple of simnorm_group")
        if max(self.elites, self.policy_rollouts) > self.samples:
            raise ValueError("elites and policy_rollouts may not exceed samples")


def check_config(config: Config, longest_window: int) -> Config:
    """The config with every value of its declared type. Raises ValueError if it cannot train."""
    values: dict[str, Any] = {}
    for spec in fields(config):
        value = getattr(config, spec.name)
        least = int(spec.name not in ("policy_rollouts", "stream"))
        if spec.type is int and not (isinstance(value, Integral) and int(value) >= least):
            raise ValueError(f"{spec.name} must be a whole number from {least}, not {value!r}")
        values[spec.name] = int(value) if spec.type is int else float(value)
    config.check()
    if config.horizon > longest_window:
        raise ValueError(f"horizon may not exceed an episode, {longest_window} decisions")
    if config.replay_capacity <= config.horizon:
        raise ValueError("replay_capacity must exceed horizon")
    return replace(config, **values)


def discount_for(decisions: int) -> float:
    """The official rule for episodes of this many decisions."""
    return min(max(1 - 5 / decisions, 0.95), 0.995)
