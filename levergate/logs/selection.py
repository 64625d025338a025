"""One log for each run. A trainer often writes several, and each must not count as a seed."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from levergate.logs.discovery import Found
from levergate.logs.extraction import extract_runs
from levergate.logs.formats import kind, read_table
from levergate.logs.naming import Naming, read_names, stem
from levergate.logs.notes import Notes
from levergate.logs.run import Run
from levergate.logs.source import Logs
from levergate.logs.table import NotALog

# Settings, console output and checkpoints also use these extensions.
_OFTEN_NOT_LOGS = ("json", "txt", "npz")


@dataclass(frozen=True)
class Log:
    """A file, or the event files or numbered monitor files that one run wrote into one folder."""

    found: Found
    paths: tuple[Path, ...]
    naming: Naming

    @property
    def seed(self) -> str:
        return self.found.seed or self.naming.seed

    @property
    def rank(self) -> tuple[int, int]:
        """Evaluations come before training curves, and the fuller or smaller format first."""
        path = self.found.path
        order = {"npz": 0, "events": 3, "json": 4, "txt": 4}.get(kind(path), 2)
        return (
            {"evaluation": 0, None: 1, "training": 2}[self.naming.phase],
            1 if path.name.lower() == "scores.jsonl" else order,
        )

    @property
    def folders(self) -> list[tuple[str, ...]]:
        """The folders that hold it, outermost first."""
        found = self.found
        return [(found.task, *found.parts[:depth]) for depth in range(len(found.parts))]


class _Claims:
    """The runs read so far. Each owns its seed, and the folders that hold no other run."""

    def __init__(self) -> None:
        self.seeds: set[tuple[str, str, tuple[str, ...]]] = set()
        self.counts: Counter[tuple[str, ...]] = Counter()
        self.owners: dict[tuple[str, ...], Log] = {}

    def add(self, log: Log) -> None:
        if log.seed:
            self.seeds.add((log.found.task, log.seed, log.naming.group))
        for folder in log.folders:
            self.counts[folder] += 1
            self.owners[folder] = log

    def cover(self, log: Log) -> bool:
        if (log.found.task, log.seed, log.naming.group) in self.seeds:
            return True
        for folder in log.folders:
            if self.counts[folder] == 1:
                owner = self.owners[folder]
                # The arm's own folder may hold one run in this format and the rest in another.
                shared = len(folder) == 1 and owner.naming.run and not log.found.seed
                if owner.seed == log.seed and not shared:
                    return True
        return False


def read_logs(files: list[Found], logs: Logs, notes: Notes) -> list[tuple[Log, list[Run]]]:
    claims = _Claims()
    read: dict[Log, list[Run]] = {}
    refused: list[tuple[Log, NotALog]] = []
    bundles = _bundle(files)
    for _, equals in groupby(sorted(bundles, key=lambda log: log.rank), key=lambda log: log.rank):
        accepted = []
        for log in equals:
            if claims.cover(log):
                notes.count("Other files of the same runs, not read", 1, str(log.found.path))
                continue
            try:
                table = read_table(log.paths, logs, notes)
                read[log] = extract_runs(table, log.naming.phase, logs, notes)
                accepted.append(log)
            except NotALog as error:
                refused.append((log, error))
        for log in accepted:
            claims.add(log)
    # Of several refusals, that of a real log explains more than that of a settings file.
    refused.sort(key=lambda each: kind(each[0].found.path) in _OFTEN_NOT_LOGS)
    tasks = {log.found.task for log in read}
    for log, refusal in refused:
        incidental = (
            kind(log.found.path) in _OFTEN_NOT_LOGS
            and log.found.task in tasks
            and not (log.seed or log.naming.numbered or log.found.named)
        )
        if not incidental and not claims.cover(log):
            raise refusal
        if claims.cover(log):
            notes.count("Other files of the same runs, not read", 1, str(log.found.path))
        else:
            notes.add("Files with no scores, not read", str(log.found.path))
    return [(log, read[log]) for log in bundles if log in read]


def _bundle(files: list[Found]) -> list[Log]:
    together: dict[tuple[Path, str, str, str], list[Found]] = defaultdict(list)
    for found in files:
        name = found.path.name
        joined = stem(name) in ("events", "monitor") and name.lower() != "monitor.csv"
        member = stem(name) if joined else name
        together[found.path.parent, member, found.task, found.seed].append(found)
    # A file name that recurs in run folders, such as `curve.csv`, names the log and not the run.
    folders = Counter((member, task) for _, member, task, _ in together)
    bundles = []
    for (_, member, task, _), members in together.items():
        first = members[0]
        parts = [*first.names[:-1], stem(first.names[-1])]
        own = read_names(parts[-1:])
        if folders[member, task] > 1 and own.run and not (own.seed or own.numbered):
            above = read_names(parts[:-1])
            if above.seed or above.numbered:
                parts.pop()
        bundles.append(Log(first, tuple(found.path for found in members), read_names(parts)))
    return bundles
