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
    only_plans: bool = False  # nothing is trained or written
    most_hours: float = MOST_HOURS  # for any one experiment to reach its first look
    sources: Sources = field(default_factory=Sources)
    declared: dict[Path, set[str]] = field(default_factory=dict)  # names, by gate file collected

    def declares(self, name: str, file: str) -> bool:
        """A file that was not collected is taken to declare what it did."""
        path = self.root / file
        return name in self.declared[path] if path in self.declared else path.exists()

    @cached_property
    def journal(self) -> Journal:
        lock = self.runner.store.folder / "registry.lock"
        return Journal(self.root / "reports" / "registry.jsonl", lock, self.only_plans)
