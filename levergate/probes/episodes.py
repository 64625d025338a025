"""A `Rollouts`' episodes, checked, without padding and joined end to end."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np

from levergate.errors import LevergateError
from levergate.probes.arrays import Numbers, check_finite, numbers, shaped, whole_numbers
from levergate.probes.rollouts import Rollouts
from levergate.stats.arrays import Bools, Indices

MIN_EPISODES = 12
MAX_DIMENSIONS = 4096


@dataclass(frozen=True, eq=False)
class Episodes:
    """Arrays are [state] or [state, feature], but `length` and `terminated` are [episode]."""

    length: Indices
    terminated: Bools
    episode: Indices
    step: Indices
    discount: float
    latent: Numbers
    value: Numbers
    reward: Numbers
    observation: Numbers | None
    untrained_latent: Numbers | None
    untrained_value: Numbers | None
    value_gradient: Numbers | None
    joint_state: Numbers | None
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.length)

    @property
    def shortage(self) -> str | None:
        """Why no probe can decide on so few episodes."""
        if len(self) >= MIN_EPISODES:
            return None
        return f"Too few distinct episodes ({len(self)}): collect {MIN_EPISODES} or more."


def checked_episodes(
    rollouts: Rollouts, prefix: str = "", discount: float | None = None
) -> Episodes:
    """Errors call each array by its name in a file, which starts with `prefix`."""
    latent = shaped(rollouts.latent, prefix + "latent", dict.fromkeys(("episode", "step", "dim")))
    count, steps, dimensions = latent.shape
    length, terminated = _endings(rollouts, prefix, count, steps)
    counted = np.arange(steps) < length[:, None]
    check_finite(latent, prefix + "latent", counted)
    if rollouts.length is None:
        _refuse_zero_padding(latent, prefix)
        _refuse_time_major(latent, prefix)

    notes = []
    kept = _distinct(latent, length)
    if repeats := count - int(kept.sum()):
        notes.append(
            f"Episodes of `{prefix}latent` that repeat another are left out: {repeats} of {count}."
        )
    counted &= kept[:, None]

    def states(values: Any, name: str, **features: int | None) -> Numbers:
        array = shaped(values, prefix + name, {"episode": count, "step": steps, **features})
        check_finite(array, prefix + name, counted)
        if features and array.shape[2] > MAX_DIMENSIONS:
            raise LevergateError(
                f"`{prefix}{name}` has {array.shape[2]:,} dimensions, and the limit is "
                f"{MAX_DIMENSIONS:,}: give its leading principal components."
            )
        return array.reshape(-1, *array.shape[2:]) if counted.all() else array[counted]

    def optional(name: str, **features: int | None) -> Numbers | None:
        values = getattr(rollouts, name)
        return None if values is None else states(values, name, **features)

    def gradients(array: Numbers) -> Numbers:
        if array.shape[:2] == (count, steps) and array.ndim > 2:
            return states(array, "value_gradient", dim=dimensions)
        axes = {"state": None, "dim": dimensions}
        rows = array.reshape(-1, dimensions) if array.shape[-1:] == (dimensions,) else array
        check_finite(rows := shaped(rows, prefix + "value_gradient", axes), "value_gradient")
        return rows

    if rollouts.untrained_value is not None and rollouts.untrained_latent is None:
        raise LevergateError("`untrained_value` is read from `untrained_latent`: give that too.")
    episode, step = np.nonzero(counted[kept])
    return Episodes(
        length=length[kept],
        terminated=terminated[kept],
        episode=episode,
        step=step,
        discount=_discount(rollouts, prefix, int(length.max())) if discount is None else discount,
        latent=states(latent, "latent", dim=None),
        value=states(rollouts.value, "value"),
        reward=states(rollouts.reward, "reward"),
        observation=optional("observation", feature=None),
        untrained_latent=optional("untrained_latent", dim=None),
        untrained_value=optional("untrained_value"),
        value_gradient=None
        if rollouts.value_gradient is None
        else gradients(numbers(rollouts.value_gradient, prefix + "value_gradient")),
        joint_state=optional("joint_state", feature=None),
        notes=tuple(notes),
    )


def _endings(rollouts: Rollouts, prefix: str, count: int, steps: int) -> tuple[Indices, Bools]:
    def per_episode(name: str, low: int, high: int, default: int) -> Indices:
        if (values := getattr(rollouts, name)) is None:
            return np.full(count, default)
        array = shaped(values, prefix + name, {"episode": count})
        return whole_numbers(array, prefix + name, low, high)

    return per_episode("length", 1, steps, steps), per_episode("terminated", 0, 1, 0) == 1


def _discount(rollouts: Rollouts, prefix: str, steps: int) -> float:
    if rollouts.discount is None:
        return float(np.clip(1 - 5 / steps, 0.95, 0.995))
    discount = float(shaped(rollouts.discount, prefix + "discount", {}))
    if not 0 < discount <= 1:
        raise LevergateError(f"`{prefix}discount` is {discount:g}: give a number in (0, 1].")
    return discount


def _distinct(latent: Numbers, length: Indices) -> Bools:
    """A copy of a training episode would pass for a held-out one."""
    digests = [sha256(each[:n].tobytes()).digest() for each, n in zip(latent, length, strict=True)]
    kept = np.zeros(len(latent), bool)
    kept[np.unique(digests, return_index=True)[1]] = True
    return kept


def _refuse_zero_padding(latent: Numbers, prefix: str) -> None:
    """Padding is a cluster of its own whose value is trivial to decode."""
    blank = ~np.asarray(latent.any(axis=2))
    only_at_ends = not (blank[:, :-1] & ~blank[:, 1:]).any()
    if blank.any() and only_at_ends and not blank.all():
        episode, step = np.argwhere(blank)[0]
        raise LevergateError(
            f"`{prefix}latent` is zero from step {step} of episode {episode}, like padding: "
            f"give `{prefix}length`, the steps that count in each episode."
        )


def _refuse_time_major(latent: Numbers, prefix: str) -> None:
    """Read as episodes, consecutive steps would leak into the held-out folds."""
    count, steps, dimensions = latent.shape
    if count <= steps or count < MIN_EPISODES:
        return
    sample = latent[:, :32, :: max(1, dimensions // 32)].astype(float)
    near, far = (np.mean((sample[lag:] - sample[:-lag]) ** 2) for lag in (1, count // 2))
    if steps > 1 and near < 0.5 * min(far, np.mean(np.diff(sample, axis=1) ** 2)):
        raise LevergateError(
            f"`{prefix}latent` is smooth along its first axis, like [step, episode, dim]: swap the "
            f"first two axes of every array or, if they are right, give `{prefix}length`."
        )
