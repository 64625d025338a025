"""One store's jobs on the cluster: submits them, and says what has become of each."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from levergate import files
from levergate.errors import LevergateError
from levergate.locks import locked
from levergate.slurm.queue import Entry, cancel_pending, read_queue
from levergate.slurm.settings import Settings
from levergate.slurm.submission import LONGEST_ARRAY, Order, submit_array
from levergate.slurm.tickets import Ticket
from levergate.sources import digest
from levergate.store import TICKET, Store
from levergate.tails import with_tail
from levergate.worker import Message

MOST_RESUBMISSIONS = 3
_SECONDS_TO_OUTLAST_AN_OUTAGE = 1800


class Cluster:
    def __init__(self, store: Store, settings: Settings, at_once: int | None) -> None:
        self.name = f"levergate-{digest(str(store.folder.resolve()))[:8]}"
        self.live: dict[Ticket, Entry] = {}  # of the jobs that this session has met
        self._root, self._settings, self._at_once = store.slurm, settings, at_once
        self._queue: dict[tuple[str, str], Entry] = {}
        self._kills: dict[tuple[Path, str], set[Ticket]] = {}
        self._answered: float | None = None

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Whether the queue could be read. No other session submits until this ends."""
        with ExitStack() as stack:
            with files.writing_to(self._root):
                stack.enter_context(locked(self._root / "lock"))
            yield self._read_queue()

    def follow(self, folder: Path, purpose: str = "") -> Message | None:
        """During a turn: the state of this folder's job, or None if it should get one."""
        if (ticket := Ticket.load(folder)) is None:
            return None
        status, content = ticket.report(self._root)
        entry = self._queue.get(ticket.key)
        is_ours = ticket.purpose == purpose
        if is_ours and status == "failed":
            return status, content
        if entry and entry.is_live:
            self.live[ticket] = entry
            return "progress", content if is_ours and status == "progress" else 0.0
        if not is_ours:
            return None
        if status == "done":
            return status, content
        kills = self._kills.setdefault((folder, purpose), set())
        kills.add(ticket)
        if len(kills) <= MOST_RESUBMISSIONS:
            return None
        ending = f" as {entry.state}" if entry else ""
        cause = f"Slurm ended it {len(kills)} times, last job {ticket.job}{ending}."
        if status == "killed":
            return "failed", f"{cause} {content}"
        hint = "Check --gate-slurm mem, and that the nodes see this campaign and this Python."
        return "failed", with_tail(f"{cause} {hint}", ticket.slurms_log(self._root))

    def forget(self, folder: Path, purpose: str = "") -> None:
        """Once its job's end has been passed on, so that the next session starts afresh."""
        if (ticket := Ticket.load(folder)) and ticket.purpose == purpose:
            self.live.pop(ticket, None)
            (folder / TICKET).unlink(missing_ok=True)

    def submit(self, orders: Sequence[Order]) -> None:
        for start in range(0, len(orders), LONGEST_ARRAY):
            array = orders[start : start + LONGEST_ARRAY]
            tickets = submit_array(array, self._root, self.name, self._settings, self._at_once)
            self.live |= dict.fromkeys(tickets, Entry("PENDING"))

    def withdraw(self, unwanted: Sequence[Path], wanted: Sequence[Path]) -> None:
        """Cancel the jobs of these folders that have not started. The others' runs are kept."""
        tickets = set(filter(None, map(Ticket.load, unwanted))) - set(map(Ticket.load, wanted))
        pending = {it for it in tickets if it in self.live and self.live[it].state == "PENDING"}
        if pending:
            with suppress(LevergateError):  # they then run, which does no harm
                cancel_pending(ticket.job for ticket in pending)
                self.live = {it: entry for it, entry in self.live.items() if it not in pending}

    def describe(self) -> str:
        """Such as "2 running, 8 pending (Priority)"."""
        states = Counter(entry.state.lower() for entry in self.live.values())
        text = ", ".join(f"{count} {state}" for state, count in sorted(states.items())[::-1])
        reasons = {entry.reason for entry in self.live.values()} - {"", "None"}
        return f"{text} ({', '.join(sorted(reasons))})" if reasons else text

    def _read_queue(self) -> bool:
        try:
            self._queue = read_queue({self.name})
        except LevergateError:
            # A controller that has answered before is likely to be restarting.
            since = time.monotonic() - self._answered if self._answered else None
            if since is None or since > _SECONDS_TO_OUTLAST_AN_OUTAGE:
                raise
            return False
        self._answered = time.monotonic()
        found = {ticket: self._queue.get(ticket.key) for ticket in self.live}
        self.live = {ticket: entry for ticket, entry in found.items() if entry and entry.is_live}
        return True
