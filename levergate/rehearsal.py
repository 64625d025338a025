"""Learns what the gates require, by calling them with made-up answers.

Stopping early and the ledger's verdict both need the gates' margins, which exist only as arguments
in the gates' code. The order of tests and the selection must not matter, nor may a claim that a
gate negates or offers as one of two alternatives.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from levergate.measure import Claim, Measure
from levergate.pilot import Pilot
from levergate.stats import Comparison

Gate = Callable[[Mapping[str, Any]], bool]
"""Calls a gate with these fixtures, and says whether it held."""


class Rehearsal(NamedTuple):
    required: list[Claim]  # each would fail its gate, even if all the gate's others held
    held: list[bool | None]  # whether each gate holds on the true answers, if it can be called


def rehearse(
    gates: Iterable[Gate | None], comparisons: Mapping[str, Comparison], pilot: Pilot
) -> Rehearsal:
    """None stands for a gate that cannot be called early. It requires nothing, and has not held."""

    def call(gate: Gate, answer: Callable[[Claim], bool]) -> tuple[bool, list[Claim]]:
        measures = {name: Measure(name, each, answer) for name, each in comparisons.items()}
        held = gate({"pilot": pilot, **measures})
        return held, [claim for measure in measures.values() for claim in measure.claims]

    required: list[Claim] = []
    truths = []
    for gate in gates:
        truths.append(None if gate is None else call(gate, lambda claim: claim.holds)[0])
        if gate is not None:
            held, claims = call(gate, lambda claim: True)
            required += [it for it in claims if held and not call(gate, it.__ne__)[0]]
    return Rehearsal(required, truths)


def at_strictest_margin(comparison: Comparison, measure: str, claims: list[Claim]) -> Comparison:
    """Judged at the largest margin that is claimed for this measure, or else at its own."""
    margins = {it.margin for it in claims if it.measure == measure and it.margin is not None}
    judged = [comparison.at(margin) for margin in sorted(margins, key=repr)]
    return max(judged, key=lambda each: each.overall.margin, default=comparison)
