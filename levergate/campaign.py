"""What all of a session's experiments share."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from levergate.registry.journal import Journal
from levergate.runner import Runner
from levergate.sources import Sources

MOST_HOURS = 7 * 24


@dataclass(frozen=True)
class Campaign:
    root: Path
    profile: str
    runner: Runner
    amend: str | None = None  # the reason, if plans may be amended
    rerun: bool = False
    pilots_only: bool = False
    most_hours: float = MOST_HOURS  # for any one experiment to reach its first look
    sources: Sources = field(default_factory=Sources)

    @cached_property
    def journal(self) -> Journal:
        return Journal(
            self.root / "reports" / "registry.jsonl", self.runner.store.folder / "registry.lock"
        )
