"""The discounted Monte-Carlo return: a target that owes nothing to the model's critic."""

from dataclasses import dataclass

import numpy as np

from levergate.probes.arrays import Numbers, varies
from levergate.probes.episodes import Episodes
from levergate.stats.arrays import Indices


@dataclass(frozen=True, eq=False)
class Target:
    """`values` belong to the states `rows`, which are the first steps of each episode."""

    rows: Indices
    values: Numbers


def at_every_state(values: Numbers | None) -> Target | None:
    """None for a constant, of which no share can be explained."""
    if values is None or not varies(values):
        return None
    return Target(np.arange(len(values)), values.astype(float))


def monte_carlo(episodes: Episodes) -> Target | None:
    """It leaves out the end of a truncated episode, where most of the return is unseen."""
    if not varies(episodes.reward) and not episodes.terminated.any():
        return None  # the return would vary only with the distance to the time limit
    discount, length = episodes.discount, episodes.length
    returns = np.zeros((length.max() + 1, len(episodes)))
    returns[episodes.step, episodes.episode] = episodes.reward
    for step in reversed(range(length.max())):
        returns[step] += discount * returns[step + 1]
    horizon = round(3 / (1 - discount)) if discount < 1 else length.max()
    usable = length - np.where(episodes.terminated, 0, np.minimum(horizon, length // 2))
    rows = np.flatnonzero(episodes.step < usable[episodes.episode])
    values = returns[episodes.step[rows], episodes.episode[rows]]
    return Target(rows, values) if varies(values) else None
