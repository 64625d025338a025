"""Holds one experiment to its registered plan, and writes down whatever changes."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from levergate.errors import LevergateError
from levergate.experiment import MOST_SEEDS
from levergate.registry.history import History, signature_of
from levergate.registry.journal import Entry, Journal, Key, time_of
from levergate.registry.signature import Recipes, Signature, agree
from levergate.registry.terms import Terms
from levergate.sources import digest

_ADVICE = 'Undo that, or say why with --gate-amend "REASON".'
_COST = "Its seeds have begun, so new assertions are post hoc, and other edits a new attempt."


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
    recipes: Recipes
    wording: dict[str, Any]
    reason: str | None = None

    @property
    def history(self) -> History:
        return History(self.journal.chains.get(self.key, []))

    @property
    def code_edits(self) -> list[str]:
        return self.history.terms.edits(self.terms, "code")

    def follow_rename(self, is_gone: Callable[[str, str], bool]) -> str | None:
        """Take over the entries of the same plan under a name that has gone, and give that name.

        `is_gone` takes a name and its gate file.
        """
        if self._predecessor(is_gone):
            with self.journal.held():
                if old := self._predecessor(is_gone):
                    plan = History(self.journal.chains[old]).plan
                    place = {name: plan[name] for name in ("attempt", "design")}
                    file = self.wording["file"]
                    self.journal.append(self.key, "rename", **place, formerly=old, file=file)
                    return old[0]
        return None

    def check(self, recorded: bool) -> None:
        """Raise on an edit that shows without training, unless this session may amend."""
        if not (edits := self._edits(recorded and self.reason is None)):
            return
        if self.reason is None:
            raise self._refusal(edits)
        with self.journal.held():
            if edits := self._edits(lenient=False):
                history = self.history
                other_runs = history.terms.edits(self.terms, "protocol", "budgets")
                self._amend(edits, anew=history.start is None or bool(other_runs))

    def check_code(self) -> None:
        """For a session in which no pilot will run to tell a refactor from a change."""
        if self.history.start and (edits := self.code_edits):
            raise self._refusal(
                edits, "Run it with --gate-pilot, which shows if that is a refactor."
            )

    def verify(self, signature: Signature, tolerate: bool = False) -> None:
        """Once the pilots have run: new code must behave as the old did, or be a new attempt."""
        if not self.history.signatures or self.history.knows(signature.recipes):
            return
        with self.journal.held():
            known = self.history.signatures
            if not known or self.history.knows(signature.recipes):
                return
            if any(map(signature.behaves_as, known)):
                self.vouch(signature)
                return
            edits = self.code_edits or ["the agent's code changed"]
            if all(it.platform != signature.platform for it in known):
                edits.append("its seeds ran on another device or other library versions")
            elif any(it for tasks in signature.fingerprints.values() for it in tasks.values()):
                edits.append("its pilot run is no longer the same")
            if self.reason is not None:
                self._amend(edits, anew=True)
            elif not tolerate:
                raise self._refusal(edits)

    def vouch(self, signature: Signature) -> None:
        """Note that the present code behaves as the attempt's did."""
        vouched = {"code": self.terms.code, "protocol": self.terms.protocol}
        self._append("refactor", signature=asdict(signature), **vouched)

    def lock(self) -> None:
        if not self.history:
            with self.journal.held():
                if not self.history:
                    self._open("register", attempt=1)
                self.check(recorded=False)  # another process may have been first

    def start(
        self, signature: Signature, stored_since: Callable[[int], float | None], power: Any
    ) -> int:
        """Note that seeds are about to run, with any power that can be stated, and give the first.

        `stored_since(first_seed)` is when the lever's arm first finished one of those seeds, if
        the store has any.
        """
        with self.journal.held():
            self.lock()
            self.verify(signature)
            starts = self.history.current("start")
            if not any(signature_of(it).platform == signature.platform for it in starts):
                if starts:  # a replication
                    seeds = {"first_seed": starts[0]["first_seed"], "seen": None}
                else:
                    seeds = self._choose_seeds(signature, stored_since)
                stated = {"assertions": digest(self.terms.assertions), "power": power}
                self._append("start", **seeds, **stated, signature=asdict(signature))
            return self.first_seed

    @property
    def first_seed(self) -> int:
        """Of the present attempt. Before it starts, the earliest that is fresh."""
        history = self.history
        if history.start:
            return int(history.start["first_seed"])
        return _after(history.all("start"))

    def conclude(self, finding: dict[str, Any], signature: Signature | None) -> None:
        """Note a verdict, unless it is the last one again. A kill comes with its pilots' signature.

        `finding` has the verdict, seeds, platform and draw.
        """
        with self.journal.held():
            self.lock()
            finding = finding | {"assertions": digest(self.terms.assertions)}
            earlier = self.history.current("verdict")
            if any(finding.items() <= entry.items() for entry in earlier[-1:]):
                return
            here = [it for it in earlier if it["platform"] == finding["platform"]]
            redrawn = bool(here) and not any(agree(it["draw"], finding["draw"]) for it in here)
            signed = {"signature": asdict(signature)} if signature else {}
            replicates = self._replicates(finding)
            self._append("verdict", **finding, **signed, is_new_try=redrawn, replicates=replicates)

    def replicate(self, finding: dict[str, Any], has_moved: bool) -> None:
        """Code that behaves differently is another try, and says nothing of the first."""
        with self.journal.held():
            finding = finding | {"assertions": digest(self.terms.assertions)}
            replicates = None if has_moved else self._replicates(finding)
            self._append("replicate", **finding, is_new_try=has_moved, replicates=replicates)

    def _replicates(self, finding: dict[str, Any]) -> bool | None:
        """None unless other curves of these seeds have met the same assertions before."""
        for entry in self.history.current("verdict"):
            if entry["assertions"] == finding["assertions"]:
                same = agree(entry["draw"], finding["draw"])
                return None if same else bool(entry["verdict"] == finding["verdict"])
        return None

    def _predecessor(self, is_gone: Callable[[str, str], bool]) -> Key | None:
        if self.history:
            return None
        for key, chain in self.journal.chains.items():
            old = History(chain)
            same = not old.terms.edits(self.terms, "protocol", "budgets", "assertions")
            if same and key[1] == self.key[1] and is_gone(key[0], old.file):
                return key
        return None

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
        if others and not history.all("start"):
            last = max(others, key=lambda it: it["time"])
            return {"first_seed": last["first_seed"], "seen": f"in {last['name']}"}
        first = _after(history.all("start") + others)
        since = stored_since(first)
        early = since is not None and since < time_of(history.plan).timestamp()
        seen = "in runs that were stored before this plan" if early else None
        return {"first_seed": first, "seen": seen}

    def _amend(self, edits: list[str], anew: bool) -> None:
        history, why = self.history, {"reason": self.reason, "edits": edits}
        if anew:
            self._open("amend", history.next_attempt, **why)
        else:  # only the pilots can vouch for the rest
            terms = replace(history.terms, assertions=self.terms.assertions)
            self._append("amend", **why, **self.wording, terms=asdict(terms))

    def _open(self, event: str, attempt: int, **content: Any) -> None:
        terms = self.terms
        design = digest([terms.protocol, terms.budgets, self.recipes])
        content |= self.wording | {"terms": asdict(terms)}
        self.journal.append(self.key, event, attempt=attempt, design=design, **content)

    def _append(self, event: str, **content: Any) -> None:
        plan = self.history.plan
        self.journal.append(
            self.key, event, attempt=plan["attempt"], design=plan["design"], **content
        )

    def _refusal(self, edits: list[str], advice: str | None = None) -> LevergateError:
        advice = advice or (f"{_ADVICE} {_COST}" if self.history.start else _ADVICE)
        return LevergateError(
            f"{self.wording['file']}: the plan was edited after it was registered "
            f"({'; '.join(edits)}). {advice}"
        )


def _after(starts: list[Entry]) -> int:
    return max((int(it["first_seed"]) + MOST_SEEDS for it in starts), default=0)
