"""What the registry says of one experiment.

Events: `register` and `amend` state the terms. `start` comes before an attempt's first seed on a
platform. `refactor` vouches for new code. `verdict` and `replicate` say what was found.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from levergate.registry.journal import Entry
from levergate.registry.signature import Recipes, Signature
from levergate.registry.terms import Terms
from levergate.sources import digest


@dataclass(frozen=True)
class History:
    """False until the experiment is registered. `plan` and `terms` need it to be."""

    entries: list[Entry]

    def __bool__(self) -> bool:
        return bool(self.entries)

    def all(self, *events: str) -> list[Entry]:
        return [entry for entry in self.entries if entry["event"] in events]

    def current(self, *events: str) -> list[Entry]:
        """Those of the present attempt."""
        attempt = (self.attempt, self.terms.design) if self else None
        return [it for it in self.all(*events) if (it["attempt"], it["design"]) == attempt]

    @property
    def plan(self) -> Entry:
        return self.all("register", "amend")[-1]

    @property
    def terms(self) -> Terms:
        return Terms(**self.plan["terms"])

    @property
    def attempt(self) -> int:
        return int(self.plan["attempt"]) if self else 1

    @property
    def next_attempt(self) -> int:
        """An attempt that has shown nothing keeps its number."""
        return 1 + max((int(it["attempt"]) for it in self.all("start", "verdict")), default=0)

    @property
    def start(self) -> Entry | None:
        return next(iter(self.current("start")), None)

    @property
    def signatures(self) -> list[Signature]:
        """All that the present attempt has been run or vouched for with."""
        return list(map(signature_of, self.current("start", "refactor")))

    def knows(self, recipes: Recipes) -> bool:
        return any(it.recipes == recipes for it in self.signatures)

    @property
    def code(self) -> dict[str, Any]:
        """The levers' code as last registered or vouched for."""
        latest = self.all("register", "amend", "refactor")[-1]
        return dict(latest["code"] if latest["event"] == "refactor" else latest["terms"]["code"])

    @property
    def is_post_hoc(self) -> bool:
        return any(
            start["seen"] or start["assertions"] != digest(self.terms.assertions)
            for start in self.current("start")
        )

    @property
    def tries(self) -> int:
        """The chances that it has had to win, for Holm's correction."""
        starts = self.all("start")
        fresh = {
            digest([it["design"], it["first_seed"], it["signature"]])
            for it in starts
            if not it["continues"]
        }
        killed = {it["attempt"] for it in self.all("verdict")} - {it["attempt"] for it in starts}
        return len(fresh) + len(killed)

    def lines(self) -> list[dict[str, Any]]:
        """For the report."""
        return [
            {"time": it["time"][:19] + "Z", "attempt": it["attempt"], "event": it["event"]}
            | {"text": _told(it)}
            for it in self.entries
        ]


def signature_of(entry: Entry) -> Signature:
    return Signature(**entry["signature"])


def _told(entry: Entry) -> str:
    match entry["event"]:
        case "register":
            return f"Registered in {entry['file']}. {entry.get('note', '')}".strip()
        case "amend":
            return f"Amended ({'; '.join(entry['edits'])}): {entry['reason']}"
        case "start":
            device = entry["signature"]["platform"].get("device")
            return _sentences(
                f"Seeds from {entry['first_seed']} started on {device}.",
                entry["continues"] and f"It continues {entry['continues'][0]}.",
                entry["seen"] and f"Its results had been seen already, {entry['seen']}.",
            )
        case "refactor":
            return "The code changed, and reproduced its pilots exactly."
        case "verdict":
            return f"{entry['verdict'].upper()} on {entry['seeds']} seeds."
        case _:
            return (
                f"Trained again on {entry['platform'].get('device')}: {entry['verdict'].upper()}."
            )


def _sentences(*parts: Iterable[str] | None) -> str:
    return " ".join(str(part) for part in parts if part)
