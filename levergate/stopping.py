"""Whether to spend more seeds after a planned look."""

from collections.abc import Mapping, Sequence

from levergate.evidence import Decision
from levergate.rehearsal import Rehearsal
from levergate.stats import Comparison, should_abandon


def decide(
    comparisons: Mapping[str, Comparison], gates: Rehearsal, seeds: int, looks: Sequence[int]
) -> Decision:
    """Gates that require no win get every seed."""
    if seeds == looks[-1]:
        return "last"
    if gates.required and all(gates.held) and all(claim.holds for claim in gates.required):
        return "win"
    unmet = [claim for claim in gates.required if not claim.holds]
    if any(comparisons[claim.measure].verdict == "harmful" for claim in unmet):
        return "harm"
    gains = [
        comparisons[claim.measure].at(claim.margin)
        for claim in unmet
        if claim.overall and claim.margin is not None
    ]
    return "abandon" if any(should_abandon(it, seeds, looks[-1]) for it in gains) else "continue"
