"""`levergate store`."""

from __future__ import annotations

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from levergate.errors import LevergateError, short_path

if TYPE_CHECKING:
    from levergate.inventory import Item

_STATES = ("finished", "unfinished", "running", "damaged")
_COLUMNS = ("profile", "arm", "task", "runs", *_STATES[1:], "bytes", "checkpoint_bytes")
_HEADINGS = (*_COLUMNS[:-2], "size", "checkpoints")


def add_to(commands: Any) -> None:
    store = commands.add_parser(
        "store",
        help="list the stored runs, or free space",
        description="List a campaign's stored runs, or free space. Whatever is freed is trained "
        "again when it is needed. A run in progress is never touched.",
    )
    store.set_defaults(run=_store)
    store.add_argument(
        "directory", metavar="DIR", type=Path, nargs="?", help="the campaign (default: this one)"
    )
    store.add_argument("--json", action="store_true", help="print JSON")
    only = store.add_argument_group("select runs")
    only.add_argument("--profile", help="of this profile")
    only.add_argument("--arm", metavar="TEXT", type=_text, help="whose arm contains this text")
    only.add_argument("--task", help="on this task")
    only.add_argument("--state", choices=("finished", "unfinished", "damaged"))
    only.add_argument("--older-than", metavar="DAYS", type=_days, help="last written before then")
    freeing = store.add_argument_group("free space")
    freeing.add_argument(
        "--free",
        choices=("checkpoints", "runs"),
        help="show what deleting these would free: the files that arms left beside finished "
        "runs, or whole runs",
    )
    freeing.add_argument("--yes", action="store_true", help="delete them")


def _text(text: str) -> str:
    if not text.strip():  # as from an unset shell variable
        raise argparse.ArgumentTypeError("an empty text would select every run")
    return text


def _days(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"give a number of days, not {text!r}")
    return float(text)


def _store(args: argparse.Namespace) -> None:
    from levergate.inventory import free, take_stock
    from levergate.report.formats import counted
    from levergate.store import Store

    if args.yes and not args.free:
        raise LevergateError("--yes confirms --free: say --free checkpoints or --free runs.")
    store = Store(_find_store(args.directory))
    items = [item for item in take_stock(store) if _is_selected(item, args)]
    whole = args.free == "runs"
    if args.free:
        items = [it for it in items if it.state != "running"]
    if args.free == "checkpoints":
        items = [it for it in items if it.state == "finished" and it.checkpoint_size]
    rows = _rows(items)
    if not args.json:
        print(_table(rows) if rows else f"No such runs in {short_path(store.folder)}.", flush=True)
    if args.yes:
        items = [item for item in items if free(item, whole)]
    size = sum(item.checkpoint_size if args.free == "checkpoints" else item.size for item in items)
    if args.json:
        outcome = {"freed" if args.yes else "would_free": size} if args.free else {}
        print(json.dumps({"format": 1, "store": str(store.folder), "groups": rows, **outcome}))
    elif rows:
        runs = counted(len(items), "run")
        what = f"{_bytes(size)}: {runs if whole else f'the checkpoints of {runs}'}."
        if not args.free:
            print(f"\n{_bytes(size)} in {runs}, under {short_path(store.folder)}.")
        else:
            print(f"\nFreed {what}" if args.yes else f"\nWould free {what} Add --yes to delete.")


def _find_store(directory: Path | None) -> Path:
    from levergate.store import FOLDER

    start = (directory or Path()).resolve()
    for folder in (start, *(() if directory else start.parents)):
        if (folder / FOLDER).is_dir() or (folder / "gates").is_dir():
            return folder / FOLDER
    raise LevergateError(f"{start} is not a campaign: it has neither gates/ nor {FOLDER}/.")


def _is_selected(item: Item, args: argparse.Namespace) -> bool:
    return (
        all(getattr(args, it) in (None, getattr(item, it)) for it in ("profile", "task", "state"))
        and (args.arm or "") in item.arm
        and (args.older_than is None or time.time() - item.modified > args.older_than * 86_400)
    )


def _rows(items: list[Item]) -> list[dict[str, Any]]:
    groups: dict[tuple[str, ...], list[Item]] = {}
    for item in items:
        groups.setdefault((item.profile, item.arm, item.task), []).append(item)
    rows = []
    for names, group in sorted(groups.items()):
        states: Counter[str] = Counter(item.state for item in group)
        sizes = sum(it.size for it in group), sum(it.checkpoint_size for it in group)
        values = (*names, *(states[state] for state in _STATES), *sizes)
        rows.append(dict(zip(_COLUMNS, values, strict=True)))
    return rows


def _table(rows: list[dict[str, Any]]) -> str:
    from levergate.report.formats import printable

    lines = [list(_HEADINGS)]
    for row in rows:
        lines.append([_bytes(v) if "bytes" in k else printable(str(v)) for k, v in row.items()])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[at]) if at < 3 else cell.rjust(widths[at])
            for at, cell in enumerate(line)
        )
        for line in lines
    )


def _bytes(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} TB"
