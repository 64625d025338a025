"""A forecast of a run's time and memory from its settings alone, good to about a factor of two."""

from levergate.arm import Estimate, Platform
from worldmodels.config import Config
from worldmodels.profiles import Schedule

_SHARE_OF_PEAK = 0.4  # of the rate of a plain matrix product
_SECONDS_A_STEP = 1e-4  # of physics
_FLOATS_A_TRANSITION = 150  # in replay, on the largest tasks


def rough_flops(config: Config) -> tuple[int, int]:
    """Of one update and one plan, as if every network were the size of the dynamics."""
    forward = 2 * _weights(config)
    trained, frozen = 3 + config.q_heads, 8  # a trained pass costs three forward ones
    update = config.batch_size * config.horizon * (3 * trained + frozen) * forward
    plan = config.iterations * config.samples * (2 * config.horizon + 3) * forward
    return update, plan


def estimate(config: Config, schedule: Schedule, platform: Platform) -> Estimate | None:
    if platform.speed is None:
        return None
    update, plan = rough_flops(config)
    evaluated = schedule.evaluations * schedule.episodes * schedule.episode_decisions
    decisions = schedule.decisions + evaluated
    arithmetic = (schedule.updates * update + decisions * plan) / (_SHARE_OF_PEAK * platform.speed)
    physics = decisions * schedule.action_repeat * _SECONDS_A_STEP

    networks = 4 + config.q_heads
    rows = config.batch_size * config.horizon * networks + config.samples * schedule.episodes
    floats = (
        6 * networks * _weights(config)  # with gradients, Adam's moments and the target
        + 8 * rows * config.width
        + _FLOATS_A_TRANSITION * min(config.replay_capacity, schedule.decisions)
    )
    return Estimate(arithmetic + physics, 4 * floats)


def _weights(config: Config) -> int:
    return config.width * (2 * config.latent_size + config.width)
