"""C2b: do the communities explain the return, beyond what motion phase explains?"""

import math
from collections.abc import Iterator

import numpy as np

from levergate.probes.episodes import Episodes
from levergate.probes.jackknife import jackknife_half_width
from levergate.probes.phase import Phase, phase_of
from levergate.probes.results import Alignment
from levergate.probes.returns import Target
from levergate.probes.structure import p_value
from levergate.probes.thresholds import Thresholds
from levergate.stats.arrays import Floats, Indices

NULLS = 199
_GROUP = 8
# The least share of a target that phase must leave. Bins of an angle leave some of any curve.
_LEFT_BY_STEPS, _LEFT_BY_ANGLE = 1e-9, 0.01


def alignment(
    name: str,
    target: Target | None,
    partitions: Indices,
    episodes: Episodes,
    thresholds: Thresholds,
    rng: np.random.Generator,
) -> Alignment:
    """`partitions` is [partition, state]: the community of every state. `name` is the target's."""
    if target is None:
        return Alignment(None, f"The {name} is constant, so there is nothing to align with.")
    if (phase := phase_of(episodes)) is None:
        return Alignment(None, "`joint_state` moves along one line at most, so it has no phase.")
    groups = list(_exchangeable(np.bincount(episodes.episode[target.rows])))
    orders = sum(math.lgamma(len(group) + 1) for group in groups)
    if orders < math.log(NULLS) or 2 * sum(group.size for group in groups) < len(target.rows):
        return Alignment(None, "Too few episodes are of similar length to exchange for a null.")

    places = np.concatenate([group.ravel() for group in groups])
    rows, values = target.rows[places], target.values[places]
    phase = phase.at(rows)
    residual = phase.residual(values - values.mean())
    least = _LEFT_BY_STEPS if phase.within is None else _LEFT_BY_ANGLE
    if residual.var() <= least * target.values.var():
        reason = f"Phase explains all of the {name}, so none is left to align with."
        return Alignment(None, reason, phase_share=1.0)
    residual /= residual.std()
    labels = partitions[:, rows]

    sizes = [np.bincount(each).clip(1) for each in labels]
    observed = _explained(labels, sizes, residual)
    null = np.vstack(
        [_explained(labels, sizes, each) for each in _exchanged(residual, groups, rng)]
    )
    margin, p = float(observed.mean() - null.mean()), float(np.median(p_value(observed, null)))
    reach = jackknife_half_width(_without_each(labels, residual, episodes.episode[rows]))
    passed, reason = _judged(name, margin, float(null.mean()), p, thresholds)
    by_phase = _by_phase(phase, labels, rng)
    failure = None if passed is not False else "motion phase" if by_phase >= 0.5 else "unrelated"
    return Alignment(
        passed=passed,
        reason=reason + (" They follow the motion's phase." if failure == "motion phase" else ""),
        alignment=float(observed.mean()),
        null_alignment=float(null.mean()),
        margin=margin,
        low=margin - reach,
        high=margin + reach,
        p=p,
        failure=failure,
        phase_share=phase.share_of_variance(values),
        label_phase_share=by_phase,
    )


def _judged(
    name: str, margin: float, null: float, p: float, thresholds: Thresholds
) -> tuple[bool | None, str]:
    if null + thresholds.alignment > 1:
        return None, (
            f"The communities explain {null:.0%} of any episode's {name}, so none could beat the "
            "null: collect more episodes."
        )
    found = (
        f"The communities' alignment with the {name} has a margin of {margin:+.3f} over its null"
    )
    if margin < thresholds.alignment:
        return False, f"{found}, below {thresholds.alignment:g}."
    if p > thresholds.p:
        return None, f"{found}, but the null varies too much to tell (p = {p:.2g})."
    return True, f"{found}, which reaches {thresholds.alignment:g} (p = {p:.2g})."


def _exchangeable(length: Indices) -> Iterator[Indices]:
    """[episode, step] places in the target, for groups of episodes cut to their shortest.

    Episodes that terminate seldom share a length, and alone each would be its own null.
    """
    starts = np.cumsum(length) - length
    groups: list[list[int]] = [[]]
    for episode in np.argsort(-length, kind="stable"):
        group = groups[-1]
        shorter = bool(group) and length[episode] < length[group[-1]]
        if shorter and (len(group) >= _GROUP or 2 * length[episode] < length[group[0]]):
            groups.append([])
        groups[-1].append(episode)
    for group in groups:
        if len(group) > 1:
            yield starts[group][:, None] + np.arange(length[group[-1]])


def _exchanged(
    residual: Floats, groups: list[Indices], rng: np.random.Generator
) -> Iterator[Floats]:
    """Whole episodes change places. Shuffling or rotating steps would break their smoothness."""
    parts = np.split(residual, np.cumsum([group.size for group in groups])[:-1])
    tables = [part.reshape(group.shape) for part, group in zip(parts, groups, strict=True)]
    for _ in range(NULLS):
        yield np.concatenate([table[rng.permutation(len(table))].ravel() for table in tables])


def _explained(labels: Indices, sizes: list[Indices], residual: Floats) -> Floats:
    """For each partition, the variance of its communities' means."""
    sums = [
        np.sum(np.bincount(each, residual) ** 2 / size)
        for each, size in zip(labels, sizes, strict=True)
    ]
    return np.asarray(np.divide(sums, len(residual)))


def _without_each(labels: Indices, residual: Floats, episode: Indices) -> Floats:
    """The mean alignment with each episode left out."""
    episode = np.unique(episode, return_inverse=True)[1]
    count, width = episode.max() + 1, labels.max() + 1

    def others(cells: Indices, weights: Floats | None) -> Floats:
        sums = np.bincount(cells, weights, count * width).reshape(count, width)
        return np.asarray(sums.sum(axis=0) - sums, float)

    shares = []
    for cells in episode * width + labels:
        sizes, sums, squares = (others(cells, each) for each in (None, residual, residual**2))
        mean_part = sums.sum(axis=1) ** 2 / sizes.sum(axis=1)
        between = np.sum(sums**2 / sizes.clip(1), axis=1) - mean_part
        shares.append(between / (squares.sum(axis=1) - mean_part).clip(1e-9))
    return np.asarray(np.mean(shares, axis=0))


def _by_phase(phase: Phase, labels: Indices, rng: np.random.Generator) -> float:
    return float(np.mean([phase.share_of_entropy(each, rng) for each in labels]))
