"""Where an experiment stands: its registration, and the record of its present attempt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from levergate import files
from levergate.campaign import Campaign
from levergate.checks import Check
from levergate.plan import Plan
from levergate.record import Record, is_recorded, read_record, record_folder
from levergate.registry.history import History
from levergate.registry.registration import Registration
from levergate.registry.signature import Recipes, Signature


@dataclass
class Standing:
    campaign: Campaign
    plan: Plan
    registration: Registration
    record: Record | None = None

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
        standing = cls(
            campaign, plan, Registration(campaign.journal, key, terms, wording, campaign.amend)
        )
        standing._read_record()
        standing.registration.check(recorded=standing.record is not None)
        standing._read_record()
        return standing

    @property
    def history(self) -> History:
        return self.registration.history

    @property
    def folder(self) -> Path:
        return self._folder(self.history.attempt)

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

    def start(self, signature: Signature, stored_since: Callable[[int], float | None]) -> int:
        """The first seed. Training a record again is no new start."""
        if self.record:
            return self.registration.first_seed
        return self.registration.start(signature, stored_since)

    def earlier_recipes(self, signature: Signature | None) -> list[Recipes]:
        """Those whose stored runs can stand for the present code's."""
        known = self.history.signatures
        own = [signature] if signature else [it for it in known if it.recipes == self.plan.recipes]
        return [it.recipes for it in known if any(each.behaves_as(it) for each in own)]

    def _folder(self, attempt: int) -> Path:
        name, profile = self.registration.key
        return record_folder(self.campaign.root, profile, name, attempt)

    def _read_record(self) -> None:
        history, folder = self.history, self.folder
        if not (self.record and self.record.attempt == history.attempt):
            self.record = read_record(folder) if is_recorded(folder) else None
        hashes = {entry["hash"] for entry in history.entries}
        later = self._folder(history.attempt + 1)
        if is_recorded(later) or (self.record and self.record.entry not in hashes):
            cause = f"it lacks the entries behind the evidence for {self.registration.key[0]}"
            raise files.damaged(
                self.campaign.journal.path, cause, "Restore it from version control."
            )
