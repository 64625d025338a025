"""One experiment's way through a session: its plan, its evidence and how its checks came out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from levergate.errors import LevergateError, short_path
from levergate.evidence import Decision, Evidence
from levergate.experiment import Experiment
from levergate.gathering import Gathering
from levergate.measure import Claim, Measure
from levergate.plan import Plan, make_plan
from levergate.record import Record, read_record, record_folder
from levergate.runner import Runner
from levergate.sources import Sources
from levergate.stats import Comparison
from levergate.stats.margins import check_margin
from levergate.stopping import Rehearsal, decide

Outcome = Literal["not run", "passed", "failed", "skipped", "error"]


@dataclass(frozen=True)
class Campaign:
    """What all of a session's experiments share."""

    root: Path
    profile: str
    runner: Runner
    sources: Sources = field(default_factory=Sources)


@dataclass(eq=False)
class Check:
    """A mechanism check or a gate."""

    name: str
    kind: Literal["mechanism", "gate"]
    source: str = ""
    digest: str = ""  # of its code
    # Runs a gate on the given measures and says whether it held; None if that cannot be told.
    rehearse: Callable[[Mapping[str, Measure]], bool | None] = lambda measures: None
    outcome: Outcome = "not run"
    message: str = ""
    claims: list[Claim] = field(default_factory=list)


@dataclass(eq=False)
class Trial:
    campaign: Campaign
    name: str
    file: Path
    experiment: Experiment | None = None  # None if it could not be built
    docstring: str = ""
    checks: list[Check] = field(default_factory=list)
    error: str | None = None
    evidence: Evidence = field(default_factory=Evidence)
    comparisons: dict[str, Comparison] = field(default_factory=dict)

    @property
    def declaration(self) -> Experiment:
        if self.experiment is None:
            raise LevergateError(self.error)
        return self.experiment

    @property
    def is_post_hoc(self) -> bool:
        """Whether its arms are finished logs, which need no training."""
        arms = (self.experiment.baseline, self.experiment.candidate) if self.experiment else ()
        return bool(arms) and all(hasattr(arm, "pattern") for arm in arms)

    @property
    def profile(self) -> str:
        return "logs" if self.is_post_hoc else self.campaign.profile

    @property
    def folder(self) -> Path:
        return record_folder(self.campaign.root, self.profile, self.name)

    @property
    def trains(self) -> bool:
        return bool(self.experiment) and not (self.is_post_hoc or self._is_recorded)

    @cached_property
    def plan(self) -> Plan:
        experiment = self.declaration
        try:
            check_margin(experiment.margin)
            return make_plan(experiment, self.campaign.profile, self.campaign.sources)
        except LevergateError as error:
            raise LevergateError(f"{short_path(self.file)}: {error}") from error

    @property
    def declared(self) -> dict[str, Any]:
        """What may not change once the experiment is recorded."""
        return self.plan.declared | {"checks": {it.name: it.digest for it in self.checks}}

    @cached_property
    def record(self) -> Record | None:
        record = read_record(self.folder) if self._is_recorded else None
        if record and record.plan != self.declared:
            edits = "; ".join(_edits(record.plan, self.declared))
            raise LevergateError(
                f"{short_path(self.file)}: the plan was edited after it was recorded ({edits}). "
                f"Undo the edit, or remove {short_path(self.folder)} to run it anew."
            )
        return record

    def queue_pilots(self) -> None:
        if self.trains:
            self._gathering.queue_pilots()

    def queue_seeds(self) -> None:
        if self.trains:
            self._gathering.queue_seeds()

    def gather_pilots(self) -> None:
        if self.evidence.diagnostics or self.is_post_hoc:
            return
        if self.record:
            self.evidence = self.record.evidence
        else:
            self._gathering.gather_pilots()
            self.evidence = self._gathering.evidence

    def gather_seeds(self) -> None:
        if self.comparisons:
            return
        if self.is_post_hoc:
            self.evidence = self._read_logs()
        elif not self.record:
            self._gathering.gather_seeds(self._decide)
        elif not self.evidence.curves:
            raise LevergateError(
                f"{short_path(self.folder)} was recorded as killed: it has no seeds."
            )
        self.comparisons = self.evidence.compare(self.declaration.margin)

    def of_kind(self, kind: str) -> list[Check]:
        return [check for check in self.checks if check.kind == kind]

    def rehearse(self, comparisons: Mapping[str, Comparison]) -> Rehearsal:
        """Put evidence to every gate, selected or not, so that selection cannot move a verdict."""
        claims, passed = [], True
        for gate in self.of_kind("gate"):
            measures = {name: Measure(name, each) for name, each in comparisons.items()}
            passed &= gate.rehearse(measures) is True
            claims += [claim for measure in measures.values() for claim in measure.claims]
        return Rehearsal(claims, passed)

    @cached_property
    def _is_recorded(self) -> bool:
        return not self.declaration.control and (self.folder / "record.json").exists()

    @cached_property
    def _gathering(self) -> Gathering:
        return Gathering(self.plan, self.campaign.runner)

    def _decide(self, seeds: int, alpha: float) -> Decision:
        comparisons = self.evidence.compare(self.declaration.margin, alpha)
        return decide(comparisons, self.rehearse(comparisons), seeds, self.plan.looks)

    def _read_logs(self) -> Evidence:
        from levergate.logs import load_arms  # its readers are slow to import

        experiment: Any = self.declaration
        tasks = experiment.declared_tasks
        if not isinstance(tasks, tuple):
            raise LevergateError(f"{short_path(self.file)}: Logs take task names, not a suite.")
        loaded = load_arms(
            experiment.baseline, experiment.candidate, root=self.campaign.root, tasks=tasks
        )
        curves = {"baseline": loaded.baseline, "candidate": loaded.candidate}
        return Evidence(budgets=loaded.budgets, curves=curves, notes=loaded.notes)


def _edits(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    edits = []
    for name in after:
        old, new = before.get(name), after[name]
        if name == "checks" and isinstance(old, dict):
            edits += [check for check in old | new if old.get(check) != new.get(check)]
        elif old != new:
            edits.append(f"{name} was {old}, and is {new}")
    return edits
