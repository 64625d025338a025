"""Whether to spend more seeds after a planned look."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from levergate.evidence import Decision
from levergate.measure import Claim
from levergate.stats import Comparison, should_abandon


class Rehearsal(NamedTuple):
    """What the gates made of a look's evidence. They alone know the margins that matter."""

    claims: list[Claim]
    passed: bool


def decide(
    comparisons: Mapping[str, Comparison], gates: Rehearsal, seeds: int, looks: Sequence[int]
) -> Decision:
    if seeds == looks[-1]:
        return "last"
    if gates.claims and gates.passed and all(claim.holds for claim in gates.claims):
        return "win"
    gains = [
        comparisons[claim.measure].at(claim.margin)
        for claim in gates.claims
        if claim.overall and claim.margin is not None
    ]
    if any(each.verdict == "harmful" for each in gains):
        return "harm"
    if any(should_abandon(each, seeds, looks[-1]) for each in gains):
        return "abandon"
    return "continue"
