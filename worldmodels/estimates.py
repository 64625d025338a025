"""A forecast of a run's time and memory from its settings alone, good to about a factor of two."""

from functools import singledispatch
from typing import NamedTuple

from levergate.arm import Estimate, Platform
from worldmodels.config import Config
from worldmodels.entities.config import EntityConfig
from worldmodels.entities.layout import SLOTS
from worldmodels.profiles import Schedule
from worldmodels.tokens.config import TokenConfig

_SHARE_OF_PEAK = 0.4  # of the rate of a plain matrix product
_SECONDS_A_STEP = 1e-4  # of physics
_FLOATS_A_TRANSITION = 150  # in replay, on the largest tasks
_EFFICIENT_WIDTH = 256  # a narrower transformer spends most of its time outside matrix products


class _Work(NamedTuple):
    update: float  # FLOPs, or as many as would take the same time
    plan: float
    weights: int
    activations: int  # floats, in an update


def rough_flops(config: Config) -> tuple[int, int]:
    """Of one update and one plan of TD-MPC2, as if every network were the size of the dynamics."""
    forward = 2 * _weights(config.latent_size, config.width)
    trained, frozen = 3 + config.q_heads, 8  # a trained pass costs three forward ones
    update = config.batch_size * config.horizon * (3 * trained + frozen) * forward
    plan = config.iterations * config.samples * (2 * config.horizon + 3) * forward
    return update, plan


def estimate(config: Config, schedule: Schedule, platform: Platform) -> Estimate | None:
    if platform.speed is None:
        return None
    work = _work(config)
    evaluated = schedule.evaluations * schedule.episodes * schedule.episode_decisions
    decisions = schedule.decisions + evaluated
    arithmetic = schedule.updates * work.update + decisions * work.plan
    physics = decisions * schedule.action_repeat * _SECONDS_A_STEP
    floats = (
        6 * work.weights  # with gradients, Adam's moments and the target
        + work.activations
        + 8 * config.samples * schedule.episodes * config.width
        + _FLOATS_A_TRANSITION * min(config.replay_capacity, schedule.decisions)
    )
    return Estimate(arithmetic / (_SHARE_OF_PEAK * platform.speed) + physics, 4 * floats)


@singledispatch
def _work(config: Config) -> _Work:
    networks = 4 + config.q_heads
    rows = config.batch_size * config.horizon * networks
    weights = networks * _weights(config.latent_size, config.width)
    return _Work(*rough_flops(config), weights, 8 * rows * config.width)


@_work.register
def _of_tokens(config: TokenConfig) -> _Work:
    blocks, cost = _blocks(config.layers, config.latent_size, config.feed_forward)
    head = _weights(config.latent_size, config.width)
    real = config.batch_size * config.horizon
    imagined = config.batch_size * config.imagined_starts * config.imagined_steps
    update = (3 * real + 2 * imagined) * cost + 16 * imagined * head
    a_token = config.layers * (10 * config.latent_size + 2 * config.feed_forward)
    memos = 2 * config.layers * config.horizon * config.latent_size
    activations = (real + imagined) * a_token + imagined * memos
    return _Work(update, config.horizon * cost, blocks + 2 * head, activations)


@_work.register
def _of_entities(config: EntityConfig) -> _Work:
    heads = _work(config.flat(config.encoder_width))
    blocks, cost = _blocks(config.layers, config.token_size, config.encoder_width)
    moving = 2 * SLOTS * _weights(config.token_size, config.width)
    tokens = SLOTS * config.batch_size * (3 + config.horizon)
    return _Work(
        heads.update + tokens * cost + 3 * config.batch_size * config.horizon * moving,
        heads.plan + SLOTS * cost + config.iterations * config.samples * config.horizon * moving,
        heads.weights + blocks,
        heads.activations + 8 * tokens * config.width,
    )


def _weights(latent: int, width: int) -> int:
    return width * (2 * latent + width)


def _blocks(layers: int, width: int, feed_forward: int) -> tuple[int, float]:
    """A transformer's weights, and its cost for one token."""
    weights = layers * width * (4 * width + 2 * feed_forward)
    return weights, 2 * weights * max(1, _EFFICIENT_WIDTH / width)
