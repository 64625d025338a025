"""One of an experiment's tests, and how it came out."""

from dataclasses import dataclass, field
from typing import Literal

from levergate.rehearsal import Gate

Outcome = Literal["not run", "passed", "failed", "skipped", "error"]


@dataclass(eq=False)
class Check:
    """A mechanism check or a gate."""

    name: str
    kind: Literal["mechanism", "gate"]
    source: str = ""
    reach: dict[str, str] = field(default_factory=dict)  # its code, and all that it uses
    call: Gate | None = None  # None if it needs fixtures that only pytest can make
    outcome: Outcome = "not run"
    message: str = ""
    seen: dict[str, str] = field(default_factory=dict)  # each value that it read, in words
    has_changed: bool = False  # from its recorded outcome

    @property
    def is_decided(self) -> bool:
        return self.outcome in ("passed", "failed")
