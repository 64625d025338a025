"""The held-out-count probe: does value stay decodable among more objects than in training?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from levergate.errors import LevergateError
from levergate.probes import ridge
from levergate.probes.arrays import shaped, whole_numbers
from levergate.probes.episodes import Episodes, checked_episodes
from levergate.probes.results import HeldOutCount, Score, Scores, Transfer
from levergate.probes.returns import Target, at_every_state, monte_carlo
from levergate.probes.rollouts import Rollouts
from levergate.probes.scoring import Decoding, decode, score, score_of
from levergate.probes.thresholds import Thresholds

_MOST_OBJECTS = 10_000


@dataclass(frozen=True, eq=False)
class Counts:
    """One model's episodes at the counts that it trained on, `objects`, and at others."""

    objects: tuple[int, ...]
    trained: Episodes
    held_out: Mapping[int, Episodes]
    flat: "Counts | None" = None

    @property
    def notes(self) -> list[str]:
        notes = [note for each in (self.trained, *self.held_out.values()) for note in each.notes]
        return notes + (self.flat.notes if self.flat else [])


def checked_counts(rollouts: Rollouts) -> Counts:
    counts = _one_model(rollouts, "", (), None)
    if rollouts.flat is None:
        return counts
    flat = _one_model(rollouts.flat, "flat_", counts.objects, counts.trained.discount)
    if not counts.held_out or not flat.held_out:
        raise LevergateError(
            "The flat control is compared at held-out object counts: give them for both models, "
            "as in `count5_latent` and `flat_count5_latent`."
        )
    return replace(counts, flat=flat)


def transfer(
    counts: Counts, thresholds: Thresholds, decodings: tuple[Decoding | None, Decoding | None]
) -> Transfer | None:
    """`decodings` are those of `counts.trained`."""
    if not counts.held_out:
        return None
    trained = Scores(*map(score_of, decodings))
    results = []
    for objects, episodes in counts.held_out.items():
        frozen = map(_frozen, decodings, _targets(episodes), (episodes, episodes))
        refitted = map(score_of, decode_both(episodes))
        results.append(HeldOutCount(objects, Scores(*frozen), Scores(*refitted)))
    drop = _drop(trained.value, [each.frozen.value for each in results])
    short = any(each.shortage for each in (counts.trained, *counts.held_out.values()))
    flat = counts.flat
    return Transfer(
        objects=counts.objects,
        trained=trained,
        held_out=tuple(results),
        collapsed=None if drop is None or short else drop > thresholds.collapse,
        drop=drop,
        refitted_drop=_drop(trained.value, [each.refitted.value for each in results]),
        monte_carlo_drop=_drop(trained.monte_carlo, [each.frozen.monte_carlo for each in results]),
        refitted_monte_carlo_drop=_drop(
            trained.monte_carlo, [each.refitted.monte_carlo for each in results]
        ),
        flat=None if flat is None else transfer(flat, thresholds, decode_both(flat.trained)),
    )


def decode_both(episodes: Episodes) -> tuple[Decoding | None, Decoding | None]:
    """The value and the Monte-Carlo return, from the latent."""
    value, returns = (decode(episodes.latent, target, episodes) for target in _targets(episodes))
    return value, returns


def _targets(episodes: Episodes) -> tuple[Target | None, Target | None]:
    return at_every_state(episodes.value), monte_carlo(episodes)


def _frozen(decoding: Decoding | None, target: Target | None, episodes: Episodes) -> Score | None:
    if decoding is None or target is None or len(episodes) < ridge.FOLDS:
        return None
    return score(decoding.fit.decoder(episodes.latent, target.rows), target, episodes)


def _drop(trained: Score | None, held_out: list[Score | None]) -> float | None:
    scores = [each.r2 for each in held_out if each]
    return trained.r2 - min(scores) if trained and len(scores) == len(held_out) else None


def _one_model(
    rollouts: Rollouts, prefix: str, objects: tuple[int, ...], discount: float | None
) -> Counts:
    trained = checked_episodes(rollouts, prefix, discount)
    if rollouts.objects is not None:
        given = shaped(np.ravel(rollouts.objects), prefix + "objects", {"episode": None})
        labels = whole_numbers(given, prefix + "objects", 0, _MOST_OBJECTS)
        objects = tuple(np.unique(labels).tolist())
    held_out = {}
    for count, each in sorted(rollouts.held_out.items()):
        name = f"{prefix}count{count}_"
        if count in objects:
            raise LevergateError(f"`{name}latent` is not held out: `objects` lists {count} too.")
        episodes = held_out[int(count)] = checked_episodes(each, name, trained.discount)
        if episodes.latent.shape[1] != trained.latent.shape[1]:
            raise LevergateError(
                f"`{name}latent` has {episodes.latent.shape[1]} dimensions, and `{prefix}latent` "
                f"{trained.latent.shape[1]}: pool over entities, so that one decoder reads both."
            )
    return Counts(objects, trained, held_out)
