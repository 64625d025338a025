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
    collected: dict[Path, set[str]] = field(default_factory=dict)  # trials' names, by gate file
    broken: set[Path] = field(default_factory=set)  # gate files whose only trial is their error

    def has_trial(self, name: str, file: str) -> bool:
        """A file that was not collected is taken to have the trials that it had."""
        path = self.root / file
        return name in self.collected[path] if path in self.collected else path.exists()

    def declares(self, name: str, file: str) -> bool:
        """For the registry, where breaking a file must neither withdraw nor rename anything."""
        return self.root / file in self.broken or self.has_trial(name, file)

    @cached_property
    def journal(self) -> Journal:
        lock = self.runner.store.folder / "registry.lock"
        return Journal(self.root / "reports" / "registry.jsonl", lock, self.only_plans)
