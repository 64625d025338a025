"""Pilot runs as a mechanism check sees them, and the check that every lever gets."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from levergate.arm import Run
from levergate.errors import LevergateError, suggestion
from levergate.probing import Probes, Result
from levergate.sources import digest

_LEAST_DISTINCT_SCORES = 3

Diagnostics = dict[str, dict[str, dict[str, list[float]]]]
"""{task: {arm: {diagnostic: a value for each pilot seed}}}"""


class PilotArm:
    """Each diagnostic is an attribute: its mean over pilot seeds and tasks."""

    def __init__(self, name: str, pilot: "Pilot") -> None:
        self._name, self._pilot = name, pilot
        self._tasks = [arms[name] for arms in pilot.diagnostics.values()]

    @property
    def probes(self) -> Probes:
        """The redundancy criterion on these pilots. It runs only once it is asked for."""
        results = self._pilot.probe(self._name)
        return Probes({task: results[task] for task in self._pilot.tasks}, f"{self}.probes")

    def each(self, diagnostic: str) -> list[float]:
        """A value for each task and pilot seed, in the same order for every arm."""
        for task in self._tasks:
            if diagnostic not in task:
                raise LevergateError(self._lacks(diagnostic, task))
        return [value for task in self._tasks for value in task[diagnostic]]

    def __getattr__(self, diagnostic: str) -> float:
        if diagnostic.startswith("_"):
            raise AttributeError(diagnostic)
        values = self.each(diagnostic)
        return sum(values) / len(values)

    def __repr__(self) -> str:
        return f"pilot.{self._name}"

    def _lacks(self, diagnostic: str, known: Collection[str]) -> str:
        for arms in self._pilot.diagnostics.values():
            owners = [arm for arm, measured in arms.items() if diagnostic in measured]
            if owners and self._name not in owners:
                return (
                    f"Only pilot.{owners[0]} has {diagnostic!r}: it needs a lever that the "
                    f"{self._name} lacks. Compare it with a number, or measure it without the "
                    "lever's parameters and state."
                )
        advice = suggestion(diagnostic, known) or " A lever adds one with @diagnostic."
        return f"{self} has no diagnostic {diagnostic!r}; it has {', '.join(known)}.{advice}"


@dataclass(frozen=True, repr=False)
class Pilot:
    """`pilot.ARM.NAME`, for the candidate, baseline or a reference. `pilot[task]` narrows it."""

    diagnostics: Diagnostics
    probe: Callable[[str], Mapping[str, list[Result]]]  # an arm's results, by task

    @property
    def tasks(self) -> tuple[str, ...]:
        return tuple(self.diagnostics)

    @property
    def baseline(self) -> PilotArm:
        return PilotArm("baseline", self)

    @property
    def candidate(self) -> PilotArm:
        return PilotArm("candidate", self)

    def __getattr__(self, reference: str) -> PilotArm:
        if reference.startswith("_"):
            raise AttributeError(reference)
        arms = next(iter(self.diagnostics.values()), ())
        if reference not in arms:
            raise LevergateError(f"pilot has no arm {reference!r}; it has {', '.join(arms)}.")
        return PilotArm(reference, self)

    def __getitem__(self, task: str) -> "Pilot":
        if task not in self.diagnostics:
            raise LevergateError(f"No pilot on {task!r}. The tasks are {', '.join(self.tasks)}.")
        return Pilot({task: self.diagnostics[task]}, self.probe)

    def __repr__(self) -> str:
        return "pilot"


def fingerprint_of(run: Run) -> str | None:
    """None if the run says too little, as when any trainer would score zero throughout."""
    scores = {score for row in run.returns for score in row if math.isfinite(score)}
    telling = run.traces or len(scores) >= _LEAST_DISTINCT_SCORES
    return digest([run.returns, run.steps, run.traces]) if telling else None


def why_dead(lever: str, pairs: Sequence[tuple[Run, Run]]) -> str | None:
    """None if the lever is live in any pair of (run with it, run without it) on one seed.

    Both signs are needed. Runs can differ by rounding alone, and a hook can act to no effect.
    """
    reasons = []
    for own, other in pairs:
        if lever in own.inert:
            reasons.append(own.inert[lever])
        elif own.traces and own.traces == other.traces:
            reasons.append(f"with it and without it, the {', '.join(own.traces)} are identical")
        elif not own.traces and own.returns == other.returns and fingerprint_of(own):
            reasons.append("with it and without it, the returns are identical")
        else:
            return None
    return f"{lever} is not live: {reasons[0]}."
