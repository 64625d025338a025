"""What the store holds, and how to free some of it."""

import os
import re
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from levergate import files
from levergate.errors import LevergateError
from levergate.slurm.queue import read_queue
from levergate.slurm.tickets import Ticket
from levergate.store import LOCK, TICKET, Slot, Store, is_arms

State = Literal["finished", "unfinished", "running", "damaged"]
UNKNOWN = "?"


@dataclass(frozen=True)
class Item:
    """One run's folder."""

    slot: Slot
    profile: str
    arm: str
    task: str
    state: State
    size: int  # bytes
    checkpoint_size: int  # of the files that the arm left
    modified: float  # when it finished, or else was last written to
    seen: float  # when this was found


def take_stock(store: Store) -> list[Item]:
    items = []
    for folder in sorted(filter(_is_a_runs, store.folder.glob("runs/*"))):
        try:
            items.append(_item(Slot(folder, {})))
        except FileNotFoundError:  # it is being freed
            continue
        except OSError as error:
            raise files.unreadable(folder, error) from error
    queued = _queued(store, (item.slot.folder for item in items))
    return [replace(it, state="running") if it.slot.folder in queued else it for it in items]


def free(item: Item, whole: bool) -> bool:
    """Delete a run, or only what its arm left. False if it has been taken up since."""
    slot = item.slot
    with slot.claim() as is_ours, files.writing_to(slot.folder):
        if not is_ours or _has_moved_on(item):
            return False
        doomed = slot.arms_files()
        if whole:
            # The run goes first and the lock last, so that no other process meets half a run.
            rest = [path for path in slot.folder.iterdir() if path.name != LOCK]
            doomed = [slot.run_file, *rest, slot.folder / LOCK]
        for path in doomed:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        if whole:
            with suppress(OSError):  # another process has just begun it again
                slot.folder.rmdir()
    return True


def _is_a_runs(path: Path) -> bool:
    """Whatever else a user has put or linked there is not the store's to delete."""
    return bool(re.fullmatch("[0-9a-f]{32}", path.name)) and path.is_dir() and not path.is_symlink()


def _has_moved_on(item: Item) -> bool:
    """Whether it has been queued, or has finished, since it was listed."""
    ticket, run = item.slot.folder / TICKET, item.slot.run_file
    if ticket.exists() and ticket.stat().st_mtime > item.seen:
        return True
    return run.exists() and (item.state == "unfinished" or run.stat().st_mtime != item.modified)


def _item(slot: Slot) -> Item:
    with os.scandir(slot.folder) as entries:
        sizes = {entry.name: _size(entry) for entry in entries}
    state: State = "finished" if slot.run_file.name in sizes else "unfinished"
    identity = {}
    with suppress(LevergateError):
        identity = slot.read_identity()
    if state == "finished":
        modified = slot.run_file.stat().st_mtime
        try:
            slot.load()
        except files.UnreadableError:
            raise
        except LevergateError:
            state = "damaged"
    else:
        modified = slot.folder.stat().st_mtime
    profile, arm, task = (str(identity.get(it, UNKNOWN)) for it in ("profile", "arm", "task"))
    left = sum(size for name, size in sizes.items() if is_arms(name))
    state = "running" if slot.is_claimed else state
    return Item(slot, profile, arm, task, state, sum(sizes.values()), left, modified, time.time())


def _size(entry: os.DirEntry[str]) -> int:
    try:
        if not entry.is_dir(follow_symlinks=False):
            return entry.stat(follow_symlinks=False).st_size
        with os.scandir(entry) as entries:
            return sum(map(_size, entries))
    except FileNotFoundError:  # a draft of a run in progress
        return 0


def _queued(store: Store, folders: Iterable[Path]) -> set[Path]:
    """Those whose Slurm job may yet run. One that waits to resume holds no lock."""
    tickets = {}
    for folder in folders:
        with suppress(LevergateError):
            ticket = Ticket.load(folder)
            if ticket and ticket.report(store.slurm)[0] not in ("done", "failed"):
                tickets[folder] = ticket
    try:
        queue = read_queue({it.name for it in tickets.values()}) if tickets else {}
    except LevergateError:
        return set(tickets)
    return {at for at, it in tickets.items() if it.key in queue and queue[it.key].is_live}
