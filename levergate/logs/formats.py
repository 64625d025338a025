"""Which reader a file needs."""

import re
from collections.abc import Sequence
from pathlib import Path

from levergate.errors import LevergateError
from levergate.logs import wide
from levergate.logs.delimited import is_monitor, read_delimited
from levergate.logs.notes import Notes
from levergate.logs.records import read_json
from levergate.logs.source import Logs
from levergate.logs.stable_baselines import merge_monitors, monitor_start, read_evaluations
from levergate.logs.table import NotALog, Table
from levergate.logs.text import read_text

LOG_KINDS = ("npz", "csv", "tsv", "jsonl", "ndjson", "json", "txt", "events")
_JSON = re.compile(r'\s*(\{|\[\s*([\[\]{"\d-]|NaN|Infinity|null|$))')


def kind(path: Path) -> str:
    """The file's extension, less any `.gz`; `events` for an event file."""
    name = path.name.lower()
    return "events" if "tfevents" in name else name.removesuffix(".gz").rpartition(".")[2]


def read_table(paths: Sequence[Path], logs: Logs, notes: Notes) -> Table:
    """Read one file, or the event files or monitor files that make up one run."""
    try:
        if kind(paths[0]) == "events":
            # Only event files need protobuf, which is slow to import.
            from levergate.logs.tensorboard import read_events

            return read_events(paths, logs)
        if kind(paths[0]) == "npz":
            return read_evaluations(paths[0])
        return _read_texts(paths, logs, notes)
    except OSError as error:
        raise LevergateError(f"{error.filename or paths[0]}: {error.strerror}.") from None


def _read_texts(paths: Sequence[Path], logs: Logs, notes: Notes) -> Table:
    monitors = []
    for path in paths:
        text = read_text(path)
        if not text or text.isspace():
            error = NotALog if kind(path) in ("txt", "json") else LevergateError
            raise error(f"{path}:1: no data: the file is empty.")
        if "json" in kind(path) or (kind(path) not in LOG_KINDS and _JSON.match(text)):
            return read_json(path, text, logs)
        table = read_delimited(path, text, logs, notes)
        if is_monitor(table.names):
            monitors.append((table, monitor_start(text)))
        elif len(paths) > 1:
            raise LevergateError(f"{path}: named as a monitor file, but has no r, l and t columns.")
        else:
            return wide.lengthen(table, logs, notes) if wide.is_wide(table.names) else table
    if len(paths) > 1:
        notes.add("A folder's numbered monitor files were merged as the environments of one run")
    return merge_monitors(monitors, logs)
