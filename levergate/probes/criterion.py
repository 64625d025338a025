"""The redundancy criterion: three probes, one verdict."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

from levergate.probes.classes import communities
from levergate.probes.counts import Counts, checked_counts, decode_both, transfer
from levergate.probes.decodability import decodability
from levergate.probes.relations import checked_relations
from levergate.probes.results import (
    Alignment,
    Criterion,
    Decodability,
    Structure,
    Transfer,
    Verdict,
)
from levergate.probes.rollouts import Rollouts
from levergate.probes.scoring import Decoding
from levergate.probes.thinning import figure_data
from levergate.probes.thresholds import Thresholds

DEFAULTS = Thresholds()
_FEW_DIMENSIONS = 5
PREDICTIONS: dict[Verdict, str] = {
    "headroom": "abstraction may help",
    "no structure": "no gain",
    "wrong structure": "no gain, or harm",
    "redundant": "no gain",
    "inconclusive": "none",
}


def probe(rollouts: Rollouts, thresholds: Thresholds = DEFAULTS) -> Criterion:
    """Whether an abstraction objective has room to help the model that gave `rollouts`.

    Raises `LevergateError` on malformed arrays. Sound ones that cannot decide are "inconclusive".
    """
    counts, relations = checked_counts(rollouts), checked_relations(rollouts)
    episodes = counts.trained
    # The regressions release the interpreter's lock and the graphs hardly do, so side by side they
    # fill two cores. Threads within BLAS would only compete with that, and change its rounding.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as pool:
        regressions = pool.submit(_regressions, counts, thresholds)
        found = communities(episodes, relations, thresholds)
        c1, by_count, value = regressions.result()
    c2a, c2b = found.c2a.result, found.c2b
    outcome, reason = verdict(c1, c2a, c2b)
    return Criterion(
        verdict=outcome,
        prediction=PREDICTIONS[outcome],
        reason=reason,
        latent_class=found.latent_class,
        c1=c1,
        c2a=c2a,
        c2b=c2b,
        counts=by_count,
        episodes=len(episodes),
        states=len(episodes.latent),
        dimensions=episodes.latent.shape[1],
        discount=episodes.discount,
        thresholds=thresholds,
        notes=(*rollouts.notes, *counts.notes, *_notes(rollouts, c1, c2a, c2b, thresholds)),
        figures=figure_data(value, found.c2a),
    )


def _regressions(
    counts: Counts, thresholds: Thresholds
) -> tuple[Decodability, Transfer | None, Decoding | None]:
    value, returns = decode_both(counts.trained)
    c1 = decodability(counts.trained, value, returns, thresholds)
    return c1, transfer(counts, thresholds, (value, returns)), value


def verdict(c1: Decodability, c2a: Structure, c2b: Alignment) -> tuple[Verdict, str]:
    """The first probe that does not pass decides, and gives the reason."""
    failures: tuple[Verdict, ...] = ("headroom", "no structure", "wrong structure")
    results: tuple[Decodability | Structure | Alignment, ...] = (c1, c2a, c2b)
    for result, failure in zip(results, failures, strict=True):
        if result.passed is None:
            either_way = "" if result is c1 else " C1 passes, so any outcome predicts no gain."
            return "inconclusive", result.reason + either_way
        if not result.passed:
            return failure, result.reason
    return "redundant", "The latent gives the value, and has communities that follow the task."


def _notes(
    rollouts: Rollouts, c1: Decodability, c2a: Structure, c2b: Alignment, thresholds: Thresholds
) -> Iterator[str]:
    if rollouts.coupling is not None and rollouts.attention is not None:
        yield "`attention` is not read, since `coupling` makes this an entity model."
    if c2a.passed and c2a.graph == "transition" and (c1.latent_dimension or 0) < _FEW_DIMENSIONS:
        yield (
            f"The latent has fewer than {_FEW_DIMENSIONS} effective dimensions, where smooth "
            "motion alone can pass C2a."
        )
    for name, result in (("C2a", c2a), ("C2b", c2b)):
        if result.passed and result.untrained and result.untrained.passed:
            yield f"The untrained model passes {name} too, so the pass says little about training."
    if c2b.passed is None or c2b.low is None or c2b.high is None:
        return
    if c2b.low < thresholds.alignment < c2b.high:
        yield "C2b's interval includes its threshold, so other episodes may decide otherwise."
