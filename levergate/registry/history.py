"""What the registry says of one experiment.

Events: `register` and `amend` state the terms, and `rename` carries them to a new name. `start`
comes before an attempt's first seed on a platform. `refactor` vouches for new code. `verdict` and
`replicate` say what was found.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from levergate.registry.journal import Entry
from levergate.registry.signature import Draw, Recipes, Signature, agree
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
        return [entry for entry in self.all(*events) if self.is_current(entry)]

    def is_current(self, entry: Entry) -> bool:
        """Two branches may give one number to different attempts, which `design` tells apart."""
        return all(entry[name] == self.plan[name] for name in ("attempt", "design"))

    @cached_property
    def plan(self) -> Entry:
        return max(self.all("register", "amend"), key=lambda it: (it["attempt"], it["time"]))

    @cached_property
    def terms(self) -> Terms:
        """With the arms and code as they were last vouched for."""
        terms = Terms(**self.plan["terms"])
        for entry in self.current("refactor")[-1:]:
            terms = replace(terms, code=entry["code"], protocol=entry["protocol"])
        return terms

    @property
    def file(self) -> str:
        return str(self.all("register", "amend", "rename")[-1]["file"])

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
        """All that the present attempt has been run, killed or vouched for with."""
        entries = self.current("start", "refactor", "verdict")
        return [signature_of(entry) for entry in entries if "signature" in entry]

    def knows(self, recipes: Recipes) -> bool:
        return any(it.recipes == recipes for it in self.signatures)

    @property
    def is_post_hoc(self) -> bool:
        return any(
            start["seen"] or start["assertions"] != digest(self.terms.assertions)
            for start in self.current("start")
        )

    @property
    def failed_to_replicate(self) -> bool:
        return any(it["replicates"] is False for it in self.current("verdict", "replicate"))

    def is_replication(self, platform: dict[str, str], draw: Draw) -> bool:
        """Whether these are not the first runs of their seeds."""
        elsewhere = self.start is not None and signature_of(self.start).platform != platform
        return elsewhere or any(not agree(it["draw"], draw) for it in self.current("verdict")[:1])

    @property
    def tries(self) -> int:
        """The chances that it has had to win, for Holm's correction."""
        starts = self.all("start")
        fresh = {digest([it["design"], it["first_seed"], it["signature"]]) for it in starts}
        killed = {it["attempt"] for it in self.all("verdict")} - {it["attempt"] for it in starts}
        again = sum(it["is_new_try"] for it in self.all("verdict", "replicate"))
        return len(fresh) + len(killed) + again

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
        case "rename":
            return f"Renamed from {entry['formerly'][0]}."
        case "start":
            device = entry["signature"]["platform"].get("device")
            seen = f" Its results had been seen already, {entry['seen']}." * bool(entry["seen"])
            return f"Seeds from {entry['first_seed']} started on {device}.{seen}"
        case "refactor":
            return "The code changed, and reproduced its runs exactly."
        case "verdict":
            again = ", which were trained again and gave other curves" * entry["is_new_try"]
            return f"{entry['verdict'].upper()} on {entry['seeds']} seeds{again}."
        case _:
            code = ", with changed code" * entry["is_new_try"]
            device = entry["platform"].get("device")
            return f"Trained again on {device}{code}: {entry['verdict'].upper()}."
