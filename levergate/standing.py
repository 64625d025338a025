"""Where an experiment stands: its registration, and the record of its present attempt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from levergate import files
from levergate.campaign import Campaign
from levergate.checks import Check
from levergate.evidence import Evidence
from levergate.plan import Plan
from levergate.record import Record, is_recorded, read_record, record_folder, write_record
from levergate.registry.history import History
from levergate.registry.journal import Entry
from levergate.registry.registration import Registration
from levergate.registry.signature import Recipes, Signature


@dataclass
class Standing:
    campaign: Campaign
    plan: Plan
    registration: Registration
    name: str  # under which its evidence is
    record: Record | None = None
    _read: dict[Path, Record] = field(default_factory=dict)
    _earlier_amendments: int = 0

    @classmethod
    def of(
        cls,
        campaign: Campaign,
        name: str,
        file: str,
        plan: Plan,
        checks: Sequence[Check],
        docstring: str,
    ) -> "Standing":
        """Raises if the plan has been edited, unless the campaign may amend it."""
        wording = {
            "file": file,
            "hypothesis": docstring or plan.tested.hypothesis,
            "tests": list(dict.fromkeys(check.source for check in checks if check.source)),
        }
        terms = plan.terms({name: part for it in checks for name, part in it.reach.items()})
        key = name, campaign.profile
        registration = Registration(
            campaign.journal, key, terms, plan.recipes, wording, campaign.amend
        )
        standing = cls(campaign, plan, registration, name)
        if old := registration.follow_rename(lambda *was: not campaign.declares(*was)):
            standing._take_evidence_of(old)
        standing._earlier_amendments = len(standing.history.all("amend"))
        standing._read_record()
        if not (campaign.only_plans and standing.record and not standing._is_edited):
            registration.check(recorded=standing.record is not None)
        standing._read_record()
        return standing

    @property
    def history(self) -> History:
        return self.registration.history

    @property
    def amendment(self) -> str | None:
        """A line on what this session has amended, if anything."""
        made = self.history.all("amend")[self._earlier_amendments :]
        if not made or self.campaign.amend is None:
            return None
        edits = "; ".join(dict.fromkeys(edit for entry in made for edit in entry["edits"]))
        return f"Amended: {self.name}, attempt {self.history.attempt} ({edits})."

    @property
    def folder(self) -> Path:
        """The usual one, unless a merge has put another attempt of the same number there."""
        usual = self._folder(self.history.attempt)
        if not is_recorded(usual) or self.history.is_current(self._entry_of(usual)):
            return usual
        return usual / str(self.history.plan["design"])[:8]

    @property
    def is_closed(self) -> bool:
        """Whether the record was made under the assertions as they are now."""
        terms = self.registration.terms
        return self.record is not None and self.record.terms.assertions == terms.assertions

    @property
    def is_stale(self) -> bool:
        recipes = self.plan.recipes
        return bool(
            self.record and self.record.recipes != recipes and not self.history.knows(recipes)
        )

    @property
    def wants_pilots(self) -> bool:
        """Whether to find out if the code, which has moved under a record, behaves as before."""
        amending = self.campaign.amend is not None and bool(
            self.record and self.registration.code_edits
        )
        return self.is_stale and (self.campaign.pilots_only or amending)

    @property
    def replication(self) -> int:
        """Which one this session is, or 0."""
        reruns = self.record and self.campaign.rerun
        return 1 + len(self.history.current("replicate")) if reruns else 0

    def verify(self, signature: Signature) -> None:
        self.registration.verify(signature, tolerate=self.record is not None)
        self._read_record()

    def start(
        self, signature: Signature, stored_since: Callable[[int], float | None], power: Any
    ) -> int:
        """The first seed. Training a record again is no new start."""
        if self.record:
            return self.registration.first_seed
        return self.registration.start(signature, stored_since, power)

    def close(self, verdict: str, outcomes: dict[str, str], evidence: Evidence) -> None:
        """Write the record."""
        history, folder = self.history, self.folder
        self.record = self._read[folder] = Record(
            terms=replace(history.terms, assertions=self.registration.terms.assertions),
            attempt=history.attempt,
            entry=history.current("verdict")[-1]["hash"],
            recipes=self.record.recipes if self.record else self.plan.recipes,
            verdict=verdict,
            outcomes=outcomes,
            evidence=evidence,
        )
        write_record(folder, self.record)

    def earlier_recipes(self, signature: Signature | None) -> list[Recipes]:
        """Those whose stored runs can stand for the present code's."""
        known = self.history.signatures
        own = [signature] if signature else [it for it in known if it.recipes == self.plan.recipes]
        return [it.recipes for it in known if any(each.behaves_as(it) for each in own)]

    @property
    def _is_edited(self) -> bool:
        return bool(self.history.terms.edits(self.registration.terms, "protocol", "assertions"))

    def _folder(self, attempt: int) -> Path:
        return record_folder(self.campaign.root, self.campaign.profile, self.name, attempt)

    def _take_evidence_of(self, old: str) -> None:
        new = self._folder(1)
        before = new.with_name(old)
        if self.campaign.only_plans:
            self.name = old
        elif before.exists() and not new.exists():
            with files.writing_to(new):
                before.rename(new)

    def _entry_of(self, folder: Path) -> Entry:
        wanted = self._record_in(folder).entry
        for entry in self.history.entries:
            if entry["hash"] == wanted:
                return entry
        cause = f"it lacks the entries behind the evidence for {self.name}"
        raise files.damaged(self.campaign.journal.path, cause, "Restore it from version control.")

    def _record_in(self, folder: Path) -> Record:
        if folder not in self._read:
            self._read[folder] = read_record(folder)
        return self._read[folder]

    def _read_record(self) -> None:
        if is_recorded(later := self._folder(self.history.attempt + 1)):
            self._entry_of(later)
        self.record = self._record_in(self.folder) if is_recorded(self.folder) else None
