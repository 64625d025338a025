"""One experiment's way through a session: its plan, its evidence and how its checks came out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from levergate.errors import LevergateError, explain, short_path
from levergate.evidence import Decision, Evidence
from levergate.experiment import Experiment
from levergate.gathering import Gathering
from levergate.measure import Claim
from levergate.pilot import Pilot
from levergate.plan import Plan, make_plan
from levergate.post_hoc import has_logs, read_logs
from levergate.record import Record, is_recorded, read_record, record_folder
from levergate.rehearsal import Gate, Rehearsal, rehearse
from levergate.runner import Runner
from levergate.sources import Sources
from levergate.stats import Comparison
from levergate.stats.margins import check_margin
from levergate.stopping import decide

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
    call: Gate | None = None  # None if it needs fixtures that only pytest can make
    outcome: Outcome = "not run"
    message: str = ""

    @property
    def is_decided(self) -> bool:
        return self.outcome in ("passed", "failed")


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
        return self.experiment is not None and has_logs(self.experiment)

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
        with self._blamed():
            check_margin(self.declaration.margin)
            return make_plan(self.declaration, self.campaign.profile, self.campaign.sources)

    @property
    def declared(self) -> dict[str, Any]:
        """What may not change once the experiment is recorded."""
        return self.plan.declared | {"checks": {it.name: it.digest for it in self.checks}}

    @cached_property
    def record(self) -> Record | None:
        record = read_record(self.folder) if self._is_recorded else None
        if record and record.plan != self.declared:
            edits = "; ".join(record.edits(self.declared))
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
            with self._blamed():
                self.evidence = read_logs(self.declaration, self.campaign.root)
        elif not self.record:
            self._gathering.gather_seeds(self._decide)
        elif not self.evidence.curves:
            raise LevergateError(
                f"{short_path(self.folder)} was recorded as killed: it has no seeds."
            )
        self.comparisons = self.evidence.compare(self.declaration.margin)

    def of_kind(self, kind: str) -> list[Check]:
        return [check for check in self.checks if check.kind == kind]

    @cached_property
    def required(self) -> list[Claim]:
        """The wins that its gates ask for, selected or not."""
        return self._rehearse(self.comparisons).required

    def _rehearse(self, comparisons: Mapping[str, Comparison]) -> Rehearsal:
        gates = [gate.call for gate in self.of_kind("gate")]
        return rehearse(gates, comparisons, Pilot(self.evidence.diagnostics))

    @cached_property
    def _is_recorded(self) -> bool:
        return not self.declaration.control and is_recorded(self.folder)

    @cached_property
    def _gathering(self) -> Gathering:
        return Gathering(self.plan, self.campaign.runner)

    def _decide(self, seeds: int, alpha: float) -> Decision:
        comparisons = self.evidence.compare(self.declaration.margin, alpha)
        return decide(comparisons, self._rehearse(comparisons), seeds, self.plan.looks)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        """Whatever goes wrong with a declaration is this trial's error, and no other's."""
        try:
            yield
        except Exception as error:
            raise LevergateError(f"{short_path(self.file)}: {explain(error)}") from error
