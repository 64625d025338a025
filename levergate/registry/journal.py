"""The registry's file: a JSON entry on each line, hash-chained for each experiment.

Neither the order of lines nor a repeated line matters, so git can merge two branches by union.
Where both extended one experiment, its next entry names both as `previous`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from levergate import files
from levergate.errors import LevergateError, short_path
from levergate.sources import digest

FORMAT = 1
_REMEDY = "Restore it from version control."
_CONFLICT = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")

Entry = dict[str, Any]
Key = tuple[str, str]  # an experiment's name and profile


class Journal:
    def __init__(self, path: Path, lock: Path, is_draft: bool = False) -> None:
        """What is added to a draft stays in memory."""
        self.path, self._lock, self.is_draft = path, lock, is_draft
        self._read: tuple[bytes, dict[Key, list[Entry]]] | None = None
        self._is_held = False

    @property
    def chains(self) -> dict[Key, list[Entry]]:
        """Each experiment's entries, oldest first, under its latest name."""
        return self._contents()[1]

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps other processes out, and shows what they have added, so as to decide and append."""
        from filelock import FileLock  # slow to import, and needed only to write

        if self._is_held or self.is_draft:
            yield
            return
        lock = FileLock(self._lock)
        try:
            lock.acquire()
        except OSError as error:
            raise LevergateError(f"{short_path(self._lock)}: {error.strerror}") from error
        try:
            self._is_held = True
            if self._read and self._read[0] != self._bytes():
                self._read = None
            yield
        finally:
            self._is_held = False
            lock.release()

    def append(self, key: Key, event: str, **content: Any) -> None:
        with self.held():
            text, chains = self._contents()
            chain = chains.get(tuple(content.get("formerly", key)), [])
            continued = {parent for entry in chain for parent in entry["previous"]}
            # Time orders a chain, so a clock that is behind must not put a child first.
            times = [time_of(entry) + timedelta(microseconds=1) for entry in chain[-1:]]
            entry = {
                "format": FORMAT,
                "name": key[0],
                "profile": key[1],
                "event": event,
                "time": max([datetime.now(UTC), *times]).isoformat(timespec="microseconds"),
                **content,
                "previous": [it["hash"] for it in chain if it["hash"] not in continued],
            }
            line = json.dumps(entry | {"hash": digest(entry)})
            text += b"\n" * (text[-1:] not in (b"", b"\n")) + line.encode() + b"\n"
            if not self.is_draft:
                self._merge_by_union()
                with files.replacing(self.path) as file:
                    file.write(text)
            others = {name: each for name, each in chains.items() if each is not chain}
            self._read = text, others | {key: [*chain, json.loads(line)]}

    def _merge_by_union(self) -> None:
        attributes = self.path.with_name(".gitattributes")
        rules = attributes.read_bytes() if attributes.is_file() else b""
        if self.path.name.encode() not in rules:
            with files.replacing(attributes) as file:
                file.write(f"{self.path.name} merge=union\n".encode() + rules)

    def _bytes(self) -> bytes:
        try:
            return self.path.read_bytes() if self.path.exists() else b""
        except OSError as error:
            raise files.damaged(self.path, error.strerror, _REMEDY) from error

    def _contents(self) -> tuple[bytes, dict[Key, list[Entry]]]:
        if self._read is None:
            text = self._bytes()
            self._read = text, self._chained(text.decode("utf-8-sig", errors="replace"))
        return self._read

    def _chained(self, text: str) -> dict[Key, list[Entry]]:
        lines = enumerate(text.splitlines(), start=1)
        entries = {number: self._entry(number, line) for number, line in lines if line.strip()}
        known = {entry["hash"]: entry for entry in entries.values()}
        for number, entry in entries.items():
            if not known.keys() >= set(entry["previous"]):
                cause = f"line {number}: an earlier entry for {entry['name']} has been removed"
                raise files.damaged(self.path, cause, _REMEDY)
        return _by_experiment(sorted(known.values(), key=lambda it: (it["time"], it["hash"])))

    def _entry(self, number: int, line: str) -> Entry:
        if line.startswith(_CONFLICT):
            remedy = "Delete the conflict markers, and keep every entry of both sides."
            raise files.damaged(self.path, f"line {number}: a merge conflict", remedy)
        try:
            entry: Entry = json.loads(line)
            found, stated = entry["format"], entry.pop("hash")
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            cause = f"line {number} is not a whole entry"
            raise files.damaged(self.path, cause, _REMEDY) from error
        if digest(entry) != stated:
            raise files.damaged(self.path, f"line {number} has been altered", _REMEDY)
        if found != FORMAT:
            raise files.too_new(self.path, found, FORMAT)
        return entry | {"hash": stated}


def _by_experiment(entries: list[Entry]) -> dict[Key, list[Entry]]:
    """An entry belongs with its parents, so one that another branch made follows a rename."""
    owners: dict[str, Key] = {}
    for entry in entries:
        key = entry["name"], entry["profile"]
        owners[entry["hash"]] = next((owners.get(it, key) for it in entry["previous"]), key)
        if entry["event"] == "rename":
            old = owners[entry["hash"]]
            owners = {each: key if owner == old else owner for each, owner in owners.items()}
    chains: dict[Key, list[Entry]] = {}
    for entry in entries:
        chains.setdefault(owners[entry["hash"]], []).append(entry)
    return chains


def time_of(entry: Entry) -> datetime:
    return datetime.fromisoformat(entry["time"])
