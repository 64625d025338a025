"""Holds one experiment to its registered plan, and writes down whatever changes."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from levergate.errors import LevergateError
from levergate.experiment import MOST_SEEDS
from levergate.registry.history import History, signature_of
from levergate.registry.journal import Entry, Journal, Key, time_of
from levergate.registry.signature import Signature
from levergate.registry.terms import Terms
from levergate.sources import digest

_ADVICE = 'Undo that, or say why with --gate-amend "REASON".'


@dataclass(frozen=True)
class Registration:
    """
    Attributes:
        terms: The plan as it is now.
        wording: What a reader of the registry wants beside it: the file, hypothesis and tests.
        reason: Given if this session may amend.
    """

    journal: Journal
    key: Key
    terms: Terms
    wording: dict[str, Any]
    reason: str | None = None

    @property
    def history(self) -> History:
        return History(self.journal.chains.get(self.key, []))

    @property
    def code_edits(self) -> list[str]:
        return replace(self.terms, code=self.history.code).edits(self.terms, "code")

    def check(self, recorded: bool) -> None:
        """Raise on an edit that shows without training, unless this session may amend."""
        if not (edits := self._edits(recorded and self.reason is None)):
            return
        if self.reason is None:
            raise self._refusal(edits)
        with self.journal.held():
            if edits := self._edits(lenient=False):
                history = self.history
                self.amend(
                    edits, history.start is None or history.terms.design != self.terms.design
                )

    def check_code(self, recorded: bool) -> None:
        """Where no pilot will run to tell a refactor from a change, any edit is a change."""
        if self.history.start and (edits := self.code_edits):
            if self.reason is not None:
                self.amend(edits, anew=True)
            elif not recorded:
                raise self._refusal([*edits, "--gate-pilot shows whether that is only a refactor"])

    def verify(self, signature: Signature, tolerate: bool = False) -> None:
        """Once the pilots have run: new code must behave as the old did, or be a new attempt."""
        if not self.history.start or self.history.knows(signature.recipes):
            return
        with self.journal.held():
            known = self.history.signatures
            if not known or self.history.knows(signature.recipes):
                return
            if any(map(signature.behaves_as, known)):
                self._append("refactor", signature=asdict(signature), code=self.terms.code)
                return
            edits = self.code_edits or ["the agent's code changed"]
            if any(it.platform == signature.platform for it in known):
                edits.append("its pilot run is no longer the same")
            else:
                edits.append("its seeds ran on another device or other library versions")
            if self.reason is not None:
                self.amend(edits, anew=True)
            elif not tolerate:
                raise self._refusal(edits)

    def amend(self, edits: list[str], anew: bool) -> None:
        history = self.history
        # Code that only the pilots can vouch for is not amended along with an assertion.
        terms = self.terms if anew else replace(self.terms, code=history.code)
        attempt = history.next_attempt if anew else history.attempt
        self._state("amend", attempt, terms, reason=self.reason, edits=edits)

    def lock(self) -> None:
        if not self.history:
            with self.journal.held():
                if not self.history:
                    self._state("register", 1, self.terms)
                self.check(recorded=False)  # another process may have been first

    def start(self, signature: Signature, stored_since: Callable[[int], float | None]) -> int:
        """Note that seeds are about to run, and give the first.

        `stored_since(first_seed)` is when the lever's arm first finished one of those seeds, if
        the store has any.
        """
        with self.journal.held():
            self.lock()
            self.verify(signature)
            starts = self.history.current("start")
            if not any(signature_of(it).platform == signature.platform for it in starts):
                if starts:  # a replication
                    seeds = {"first_seed": starts[0]["first_seed"], "seen": None, "continues": None}
                else:
                    seeds = self._choose_seeds(signature, stored_since)
                assertions = digest(self.terms.assertions)
                self._append("start", **seeds, assertions=assertions, signature=asdict(signature))
            return self.first_seed

    @property
    def first_seed(self) -> int:
        """Of the present attempt. Before it starts, the earliest that is fresh."""
        history = self.history
        if history.start:
            return int(history.start["first_seed"])
        return _after(history.all("start"))

    def conclude(self, event: str, **outcome: Any) -> None:
        """Add a `verdict`, unless it is the last one again, or a `replicate`."""
        with self.journal.held():
            self.lock()
            last = self.history.current(event)[-1:] if event == "verdict" else []
            if not any(outcome.items() <= entry.items() for entry in last):
                self._append(event, **outcome)

    def _edits(self, lenient: bool) -> list[str]:
        """Recorded evidence stands when code or a profile moves under it: it only goes stale."""
        if not (history := self.history):
            return []
        parts = ["protocol", "assertions"] if lenient else ["protocol", "budgets", "assertions"]
        edits = history.terms.edits(self.terms, *parts)
        return edits if lenient or history.start else edits + self.code_edits

    def _choose_seeds(
        self, signature: Signature, stored_since: Callable[[int], float | None]
    ) -> dict[str, Any]:
        history = self.history
        others = [
            start
            for key, chain in self.journal.chains.items()
            for start in History(chain).all("start")
            if key != self.key and start["time"] < history.plan["time"]
            if signature.was_seen_in(signature_of(start))
        ]
        others.sort(key=lambda it: it["time"])
        if others and not history.all("start"):
            return self._inherit(others, signature)
        first = _after(history.all("start") + others)
        since = stored_since(first)
        early = since is not None and since < time_of(history.plan).timestamp()
        seen = "in runs that were stored before this plan" if early else None
        return {"first_seed": first, "seen": seen, "continues": None}

    def _inherit(self, others: list[Entry], signature: Signature) -> dict[str, Any]:
        """The same runs under a new name: only the very same plan escapes being post hoc."""
        for start in reversed(others):
            key = start["name"], start["profile"]
            theirs = History(self.journal.chains[key])
            if (
                start in theirs.current("start")
                and theirs.terms.protocol["seeds"] == self.terms.protocol["seeds"]
                and theirs.terms.budgets == self.terms.budgets
                and start["assertions"] == digest(self.terms.assertions)
                and signature.behaves_as(signature_of(start))
            ):
                return {"first_seed": start["first_seed"], "seen": start["seen"], "continues": key}
        seen = f"in {others[-1]['name']}"
        return {"first_seed": others[-1]["first_seed"], "seen": seen, "continues": None}

    def _state(self, event: str, attempt: int, terms: Terms, **content: Any) -> None:
        content |= self.wording | {"terms": asdict(terms)}
        self.journal.append(self.key, event, attempt=attempt, design=terms.design, **content)

    def _append(self, event: str, **content: Any) -> None:
        plan = self.history.plan
        self.journal.append(
            self.key, event, attempt=plan["attempt"], design=plan["design"], **content
        )

    def _refusal(self, edits: list[str]) -> LevergateError:
        return LevergateError(
            f"{self.wording['file']}: the plan was edited after it was registered "
            f"({'; '.join(edits)}). {_ADVICE}"
        )


def _after(starts: list[Entry]) -> int:
    return max((int(it["first_seed"]) + MOST_SEEDS for it in starts), default=0)
