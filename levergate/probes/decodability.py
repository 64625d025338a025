"""C1: is the value a linear function of the latent, on episodes that the decoder never saw?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from levergate.probes.arrays import Numbers, in_blocks, varies
from levergate.probes.dimensions import dimensions
from levergate.probes.episodes import Episodes
from levergate.probes.results import Decodability, Scores
from levergate.probes.returns import Target, at_every_state
from levergate.probes.ridge import FOLDS, Decoder
from levergate.probes.scoring import Decoding, decode, score_of
from levergate.probes.thresholds import Thresholds

_LONG_EPISODE = 500
_SHORT_EPISODES_NEEDED = 32
_STATES_PER_DIMENSION = 4
_DOMINANT = 0.85
_PLANTED = 8


def decodability(
    episodes: Episodes,
    value: Decoding | None,
    returns: Decoding | None,
    thresholds: Thresholds,
) -> Decodability:
    """`value` and `returns` are decoded from the trained latent."""
    targets = [None if each is None else each.target for each in (value, returns)]
    untrained, head = episodes.untrained_latent, at_every_state(episodes.untrained_value)
    result = Decodability(
        *_judged(episodes, value, thresholds),
        monte_carlo=score_of(returns),
        untrained=_control(untrained, targets, episodes),
        observation=_control(episodes.observation, targets, episodes),
        untrained_value=None if untrained is None else score_of(decode(untrained, head, episodes)),
    )
    figures = dimensions(episodes.latent, episodes.value_gradient)
    if value is not None:
        figures |= {**vars(value.score), "in_sample_r2": value.fit.in_sample_r2}
    result = replace(result, **figures)  # type: ignore[arg-type]
    return replace(result, flags=_flags(result, thresholds))


def _control(
    features: Numbers | None, targets: list[Target | None], episodes: Episodes
) -> Scores | None:
    if features is None:
        return None
    return Scores(*(score_of(decode(features, target, episodes)) for target in targets))


def _judged(
    episodes: Episodes, value: Decoding | None, thresholds: Thresholds
) -> tuple[bool | None, str]:
    if not varies(episodes.value):
        return None, "The value is constant, to within rounding, so there is nothing to decode."
    if episodes.shortage or value is None:
        return None, str(episodes.shortage)
    if not varies(episodes.latent).any():
        return None, "The latent is constant, so the value cannot have come from it."
    found = f"Held-out R² for the value is {value.score.r2:.4f}"
    if value.score.r2 >= thresholds.r2:
        return True, f"{found}, which reaches {thresholds.r2:g}."
    remedy = _more_data(episodes) if value.fit.in_sample_r2 >= thresholds.r2 else None
    if remedy and not _far_from_linear(value, episodes, thresholds):
        return None, f"{found}, but the decoder fits in sample and may only lack data: {remedy}."
    for name, array in (("value", episodes.value[:, None]), ("latent", episodes.latent)):
        if (share := _largest_share(array, episodes)) > _DOMINANT:
            return None, (
                f"{found}, but one episode holds {share:.0%} of the {name}'s variance: look for a "
                "diverged state, or collect more episodes."
            )
    # One unusual episode, on which the decoder extrapolates, can hold nearly all the pooled error.
    if value.score.high >= thresholds.r2:
        return None, f"{found}, but its interval reaches {thresholds.r2:g}: collect more episodes."
    return False, f"{found}, below {thresholds.r2:g}."


def _largest_share(array: Numbers, episodes: Episodes) -> float:
    mean = array.mean(axis=0, dtype=float)
    squares = np.concatenate([np.sum((block - mean) ** 2, axis=1) for block in in_blocks(array)])
    return float(np.bincount(episodes.episode, squares).max() / squares.sum())


def _more_data(episodes: Episodes) -> str | None:
    states, width = episodes.latent.shape
    if len(episodes) < _SHORT_EPISODES_NEEDED and episodes.length.mean() < _LONG_EPISODE:
        return f"collect {_SHORT_EPISODES_NEEDED} episodes when they are this short"
    if states < _STATES_PER_DIMENSION * width:
        return f"collect {_STATES_PER_DIMENSION * width:,} states for {width:,} dimensions"
    return None


def _far_from_linear(value: Decoding, episodes: Episodes, thresholds: Thresholds) -> bool:
    """Whether the value scores under half of what barely linear ones do on these very states.

    Smooth latents fit anything in sample, so that alone does not show a lack of data.
    """
    states, width = episodes.latent.shape
    if states * (FOLDS - 1) <= width * FOLDS:
        return False  # the training states do not determine even an exactly linear value
    return all(
        max(value.score.high, 0) < r2 / 2 for r2 in _planted_scores(value, episodes, thresholds.r2)
    )


def _planted_scores(value: Decoding, episodes: Episodes, r2: float) -> Iterator[float]:
    """Held-out R² for random linear values, each with as much noise as `r2` allows."""
    latent, rng = episodes.latent, np.random.default_rng(0)
    spread = latent.max(axis=0).astype(float) - latent.min(axis=0)
    for shift in np.cumsum(episodes.length)[:_PLANTED]:
        weights = rng.standard_normal(len(spread)) / np.where(spread > 0, spread, np.inf)
        linear = Decoder(weights, 0.0)(latent, value.target.rows)
        # The value of other episodes is noise that is as smooth as the value.
        noise = np.roll(value.target.values, shift)
        planted = r2**0.5 * linear / linear.std() + (1 - r2) ** 0.5 * noise / noise.std()
        found = decode(latent, at_every_state(planted), episodes)
        yield 0.0 if found is None else found.score.r2


def _flags(result: Decodability, thresholds: Thresholds) -> tuple[str, ...]:
    if result.r2 is None or result.low is None or result.high is None:
        return ()
    controls = [each.value for each in (result.untrained, result.observation) if each]
    returns = result.monte_carlo
    raised = {
        "borderline": result.low < thresholds.r2 < result.high,
        "critic only": returns is not None and returns.r2 < thresholds.critic_only,
        "uninformative": any(
            each.r2 >= result.r2 - thresholds.uninformative for each in controls if each
        ),
    }
    return tuple(flag for flag, is_raised in raised.items() if is_raised)
