"""One experiment's way through a session: its plan, its evidence and how its checks came out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from levergate import equal_compute
from levergate.campaign import Campaign
from levergate.checks import Check
from levergate.equal_compute import Judged
from levergate.errors import LevergateError, explain, short_path
from levergate.evidence import Decision, Evidence
from levergate.experiment import Declaration
from levergate.forecast import Forecast
from levergate.gathering import Gathering
from levergate.measure import Claim
from levergate.pilot import Pilot
from levergate.plan import Plan, make_plan
from levergate.post_hoc import has_logs, read_logs
from levergate.power import Power, power_of, stand_ins
from levergate.probing import Result
from levergate.record import Record
from levergate.registry.signature import Signature
from levergate.rehearsal import Rehearsal, rehearse
from levergate.runs import FIRST_CONTROL_SEED, FIRST_DEBUG_SEED, Runs
from levergate.standing import Standing
from levergate.stats import Comparison, Curve
from levergate.stats.margins import check_stated_margin
from levergate.stopping import decide


@dataclass(eq=False)
class Trial:
    campaign: Campaign
    name: str
    file: Path
    experiment: Declaration | None = None  # None if it could not be built
    docstring: str = ""
    checks: list[Check] = field(default_factory=list)
    error: str | None = None
    evidence: Evidence = field(default_factory=Evidence)
    judged: Judged | None = None

    @property
    def declaration(self) -> Declaration:
        if self.experiment is None:
            raise LevergateError(self.error)
        return self.experiment

    @property
    def has_logs(self) -> bool:
        """Whether its arms are finished logs, which need no training."""
        return self.experiment is not None and has_logs(self.experiment)

    @property
    def profile(self) -> str:
        return "logs" if self.has_logs else self.campaign.profile

    @property
    def place(self) -> str:
        return self.file.relative_to(self.campaign.root).as_posix()

    @cached_property
    def plan(self) -> Plan:
        campaign = self.campaign
        with self._blamed():
            check_stated_margin(self.declaration.margin)
            return make_plan(self.declaration, campaign.profile, campaign.sources, campaign.root)

    @property
    def locks(self) -> bool:
        return not (self.has_logs or self.declaration.control or self.profile == "debug")

    @cached_property
    def standing(self) -> Standing | None:
        """Held to the registry, or amended. None for what never locks."""
        if not self.locks:
            return None
        return Standing.of(
            self.campaign, self.name, self.place, self.plan, self.checks, self.docstring
        )

    @property
    def amendment(self) -> str | None:
        """Asking amends nothing: a trial that never looked at its standing has none."""
        standing: Standing | None = vars(self).get("standing")
        return standing.amendment if standing else None

    @property
    def record(self) -> Record | None:
        return self.standing.record if self.standing else None

    @property
    def reads_record(self) -> bool:
        """Whether its evidence is the record's, and not what this session has trained."""
        return self.record is not None and self.evidence is self.record.evidence

    @property
    def trains(self) -> bool:
        return not self.has_logs and (self.record is None or self.campaign.rerun)

    @property
    def comparisons(self) -> dict[str, Comparison]:
        return self.judged.comparisons if self.judged else {}

    @property
    def is_judged(self) -> bool:
        return self.judged is not None

    @property
    def pilot(self) -> Pilot:
        return Pilot(self.evidence.diagnostics, self._probe_pilots)

    @cached_property
    def forecast(self) -> Forecast:
        first = FIRST_DEBUG_SEED if self.profile == "debug" else FIRST_CONTROL_SEED
        if self.standing:
            first = self.standing.registration.first_seed
            self._runs.earlier = self.standing.earlier_recipes(None)
        return Forecast(self._runs, first, self._states_power)

    @property
    def signature(self) -> Signature:
        return self._gathering.signature

    def queue_pilots(self) -> None:
        if self._pilots_run:
            self._gathering.queue(self._runs.pilots())
            self._gathering.queue(self._runs.references())
            if self.declaration.abstraction:
                self._gathering.queue(self._runs.probed_pilots("baseline"))

    def gather_pilots(self) -> None:
        if self.evidence.diagnostics or self.has_logs:
            return
        if self._pilots_run:
            self._gathering.gather_pilots()
        self._choose_evidence()
        if self.declaration.abstraction:  # before any check, so that the prediction comes first
            self._probe_pilots("baseline")
        if self.campaign.pilots_only and not self.record:  # so that --gate-plan can give the power
            self._gathering.baseline_curves()

    def lock(self) -> None:
        if self.trains and self.standing:
            self.standing.registration.lock()

    def queue_seeds(self) -> None:
        if self.trains:
            self._gathering.queue(self._runs.seeds(self._first_seed, self.plan.looks[0]))

    def gather_seeds(self) -> None:
        if self.judged:
            return
        if self.trains:
            self._gathering.gather_seeds(self._first_seed, self._decide)
            return
        if self.has_logs:
            with self._blamed():
                self.evidence = read_logs(
                    self.declaration, self.campaign.root, self.campaign.profile
                )
        elif not self.evidence.curves:
            raise self._lacking("was recorded as killed: it has no seeds")
        self.judged = self._judge(self.evidence.alpha, self._refuse_equal_compute)

    def of_kind(self, kind: str) -> list[Check]:
        return [check for check in self.checks if check.kind == kind]

    @cached_property
    def required(self) -> list[Claim]:
        """The wins that its gates ask for, selected or not."""
        return self.rehearse(self.comparisons).required

    @cached_property
    def asked(self) -> list[Claim]:
        """The same, as far as that can be told before any seed."""
        return self.rehearse(stand_ins(self.plan, self.declaration.margin)).required

    def power(self, baseline: Mapping[str, Sequence[Curve]]) -> Power:
        return power_of(self.plan, baseline, self.asked, self.declaration.margin)

    def rehearse(self, comparisons: Mapping[str, Comparison]) -> Rehearsal:
        gates = [gate.call for gate in self.of_kind("gate")]
        return rehearse(gates, comparisons, self.pilot)

    def _choose_evidence(self) -> None:
        """The record's, unless what has just been trained is wanted, or shows something else."""
        if self._pilots_run and self.standing:
            self.standing.verify(self.signature)
        fresh = self.trains or (self.campaign.pilots_only and self._pilots_run)
        if fresh or not self.record:
            self.evidence = self._gathering.evidence
            return
        self.evidence = self.record.evidence
        if unrecorded := self.plan.references_not_in(self.record.terms):
            raise self._lacking(f"has no pilots of the reference {unrecorded[0]} as it now is")
        if self.record.terms.assertions["pilots="] != self.plan.pilots:
            raise self._lacking(f"was not recorded with pilots={self.plan.pilots}")

    @property
    def _pilots_run(self) -> bool:
        return self.trains or bool(self.standing and self.standing.wants_pilots)

    @cached_property
    def _runs(self) -> Runs:
        runs = Runs(self.plan, self.campaign.runner)
        if standing := self.standing:
            runs.replication = standing.replication
            # Moved code has new pilots anyway, which a new attempt can then keep.
            runs.pilots_replication = 0 if standing.is_stale else standing.replication
        return runs

    @cached_property
    def _gathering(self) -> Gathering:
        self.forecast.check_size(self.campaign.most_hours)
        return Gathering(self._runs)

    @cached_property
    def _first_seed(self) -> int:
        """Asking for it locks the plan."""
        if not self.standing:
            return self.forecast.first_seed
        signature = self.signature
        self._runs.replication = self.standing.replication
        first = self.standing.start(signature, self._runs.stored_since, self._stated_power())
        self._runs.earlier = self.standing.earlier_recipes(signature)
        return first

    @property
    def _states_power(self) -> bool:
        """Only an attempt's first start does."""
        return bool(self.standing and not self.standing.history.start and not self.record)

    def _stated_power(self) -> dict[str, Any] | None:
        curves = self._states_power and self._gathering.baseline_curves()
        return asdict(self.power(curves)) if curves else None

    def _probe_pilots(self, arm: str) -> dict[str, list[Result]]:
        if arm not in self.plan.arms:
            raise LevergateError(f"pilot.{arm} is a reference, which has no probes.")
        evidence = self.evidence
        if any(arm not in evidence.probes.get(task, ()) for task in evidence.diagnostics):
            if self.reads_record:
                raise self._lacking(f"has no probes of the {arm}, which a test now reads")
            self._gathering.add_probes(self._runs.probed_pilots(arm))
        return {task: evidence.probes[task][arm] for task in evidence.diagnostics}

    def _judge(self, alpha: float, supply: Callable[[], None]) -> Judged:
        compare = partial(self.evidence.compare, self.declaration.margin, alpha)
        return equal_compute.judge(self.evidence, compare, self.rehearse, supply)

    def _decide(self, seeds: int, alpha: float) -> Decision:
        supply = partial(self._gathering.gather_equal_compute, self._first_seed, seeds)
        judged = self._judge(alpha, supply)
        decision = decide(
            judged.comparisons, self.rehearse(judged.comparisons), seeds, self.plan.looks
        )
        if decision != "continue":
            self.judged = judged
        return decision

    def _refuse_equal_compute(self) -> None:
        raise self._lacking("has no equal-compute baseline, which its gates now need")

    def _lacking(self, what: str) -> LevergateError:
        assert self.standing
        return LevergateError(
            f"{short_path(self.standing.folder)} {what}. Remove it to train the same seeds again."
        )

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        """Whatever goes wrong with a declaration is this trial's error, and no other's."""
        try:
            yield
        except Exception as error:
            raise LevergateError(f"{short_path(self.file)}: {explain(error)}") from error
