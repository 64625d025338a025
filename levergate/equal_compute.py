"""A win that cost over a tenth more FLOPs must also beat a baseline that was given as many."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from levergate.arm import Effort
from levergate.evidence import EQUAL_COMPUTE, Evidence
from levergate.rehearsal import Rehearsal, at_strictest_margin
from levergate.stats import Comparison

_MOST_RATIO = 1.10
_LEAST_SHARE = 0.98  # of the candidate's FLOPs, for a baseline to count as equal

Comparisons = dict[str, Comparison]
Compute = Mapping[str, Any]


class Judged(NamedTuple):
    comparisons: Comparisons  # those that give the verdict
    plain: Comparisons  # against the usual baseline
    equal: Comparisons | None = None  # against the equal-compute baseline, if it was needed
    explained: bool = False  # whether the gain went when compute was matched

    def least_favourable(self, measure: str) -> Comparison:
        """For a gate that cannot be tried on both."""
        both = [each[measure] for each in (self.plain, self.equal) if each]
        return min(both, key=lambda comparison: comparison.overall.difference)


def judge(
    evidence: Evidence,
    compare: Callable[[str], Comparisons],
    rehearse: Callable[[Comparisons], Rehearsal],
    supply: Callable[[], None],
) -> Judged:
    """`compare` sets the candidate against an arm. `supply` adds the third arm to `evidence`."""
    plain = compare("baseline")
    if (flops_ratio(evidence) or 1) <= _MOST_RATIO:
        return Judged(plain, plain)
    before = rehearse(plain)
    gains = _gains(plain, before)
    if not gains:
        return Judged(plain, plain)
    if EQUAL_COMPUTE not in evidence.curves:
        supply()
    equal = compare(EQUAL_COMPUTE)
    kept = _gains(equal, rehearse(equal))
    if gains <= kept:
        return Judged(plain, plain, equal)
    # More compute can also hurt a baseline, and that must not hand the lever a measure.
    mixed = {name: plain[name] if name in kept - gains else equal[name] for name in plain}
    return Judged(mixed, plain, equal, explained=True)


def _gains(comparisons: Comparisons, gates: Rehearsal) -> set[str | int]:
    """The measures that win and, where anything gains at all, the gates that hold, by number."""
    won: set[str | int] = {
        name
        for name in ("peak", "final")
        if at_strictest_margin(comparisons[name], name, gates.required).wins()
    }
    won |= {claim.measure for claim in gates.required if claim.holds}
    above = {
        name
        for name, comparison in comparisons.items()
        if any((it.low or 0) > 0 for it in (comparison.overall, *comparison.tasks.values()))
    }
    if won or above:
        won |= {number for number, held in enumerate(gates.held) if held}
    if None in gates.held:  # a gate that cannot be rehearsed may rest on any gain
        won |= above
    return won


def flops_ratio(evidence: Evidence) -> float | None:
    """The candidate's over the baseline's, on the task where that is largest."""
    ratios = [
        arms["candidate"]["flops"] / arms["baseline"]["flops"]
        for arms in evidence.compute.values()
        if all(arms[arm].get("flops") for arm in ("baseline", "candidate"))
    ]
    return max(ratios, default=None)


def effort_to_match(baseline: Compute, candidate: Compute) -> Effort:
    """The candidate's net excess, shared out in proportion to where it spends more."""
    uses = [f"{use}_flops" for use in Effort._fields]
    more = [max(0.0, candidate[use] - baseline[use]) if baseline[use] else 0.0 for use in uses]
    net = candidate["flops"] - baseline["flops"]
    if net <= 0 or not any(more):
        return Effort()
    shares = (net * part / sum(more) for part in more)
    return Effort(
        *(_rounded_up(1 + it / (baseline[use] or 1)) for it, use in zip(shares, uses, strict=True))
    )


def topped_up(effort: Effort, arms: Mapping[str, Compute]) -> Effort:
    """The same effort if it bought enough, and otherwise one with the rest spent on learning."""
    wanted, bought = arms["candidate"]["flops"], arms[EQUAL_COMPUTE]["flops"]
    if bought >= _LEAST_SHARE * wanted:
        return effort
    extra = (wanted - bought) / (arms["baseline"]["learning_flops"] or wanted)
    return effort._replace(learning=_rounded_up(effort.learning + extra))


def _rounded_up(multiple: float) -> float:
    """To a hundredth, so that levers of much the same cost share their runs."""
    return math.ceil(round(100 * multiple, 6)) / 100
