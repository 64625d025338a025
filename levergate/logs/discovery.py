"""The files that a path or pattern stands for."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from levergate.errors import LevergateError
from levergate.logs import limits
from levergate.logs.formats import LOG_KINDS, kind
from levergate.logs.notes import Notes

_WILDCARD = re.compile(r"(\{task\}|\{seed\}|\*\*/|\*)")
# Trainers keep these beside their logs, and fill them with archives and JSON of other things.
_NOT_LOGS = re.compile(r"replay|checkpoints?|ckpt|wandb|(train|eval)_eps|__pycache__")


@dataclass(frozen=True)
class Found:
    """A file that may be a log.

    Attributes:
        parts: Its path below the pattern's fixed folders.
        task, seed: What the pattern captured; empty if it has no such placeholder.
        named: The pattern matched the file itself, not a folder above it.
    """

    path: Path
    parts: tuple[str, ...]
    task: str
    seed: str
    named: bool


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key that puts `seed_2` before `seed_10`."""
    return [
        (len(piece) if index % 2 else 0, piece)
        for index, piece in enumerate(re.split(r"([0-9]+)", text))
    ]


def find_files(pattern: str, root: Path, tasks: frozenset[str] | None, notes: Notes) -> list[Found]:
    """Every candidate file, in natural order. With `{task}`, only those of `tasks`."""
    whole = Path(os.path.expanduser(pattern))  # noqa: PTH111  (Path's raises on an unknown user)
    found: dict[Path, Found] = {}
    search = _Search(pattern, notes)
    try:
        base, matches = _matches(whole, root)
        for path, task, seed in matches:
            if task and tasks is not None and task not in tasks:
                continue
            files = list(search.walk(path, ())) if path.is_dir() else [path]
            if not files and path != base:
                if seed or task:
                    raise LevergateError(f"{path}: no data: the folder holds no log.")
                notes.add("Folders with no log", str(path))
            for file in files:
                parts = file.relative_to(base).parts
                found.setdefault(file, Found(file, parts, task, seed, named=file == path))
    except OSError as error:
        raise LevergateError(f"{error.filename}: {error.strerror}.") from None
    if not found:
        wanted = f" for {', '.join(sorted(tasks))}" if tasks and "{task}" in pattern else ""
        raise LevergateError(
            f"{root / whole}: no logs found{wanted}. A log is a .csv, .tsv, .jsonl, .json, .txt, "
            ".npz or TensorBoard event file; a pattern may hold {task}, {seed}, * and **."
        )
    return sorted(found.values(), key=lambda each: natural(str(each.path)))


def _matches(pattern: Path, root: Path) -> tuple[Path, list[tuple[Path, str, str]]]:
    """The fixed folder, and each match with its task and seed."""
    wild = [index for index, part in enumerate(pattern.parts) if _WILDCARD.search(part)]
    if not wild or (root / pattern).exists():
        path = root / pattern
        if not path.exists():
            raise LevergateError(f"{path}: no such file or folder.")
        return (path if path.is_dir() else path.parent), [(path, "", "")]
    base = root.joinpath(*pattern.parts[: wild[0]])
    wildcards, expression = "", ""
    for index, piece in enumerate(_WILDCARD.split("/".join(pattern.parts[wild[0] :]))):
        name = piece[1:-1]
        if index % 2 == 0:
            wildcards += glob.escape(piece)
            expression += re.escape(piece)
        elif piece == "**/":
            wildcards += piece
            expression += "(?:.*/)?"
        else:
            wildcards += "" if wildcards.endswith("*") else "*"
            if piece == "*":
                expression += "[^/]*"
            else:
                expression += f"(?P={name})" if f"<{name}>" in expression else f"(?P<{name}>[^/]+?)"
    matches = []
    for count, text in enumerate(glob.iglob(wildcards, root_dir=base, recursive=True)):  # noqa: PTH207
        _check_count(str(pattern), count)
        if match := re.fullmatch(expression, Path(text).as_posix()):
            path, captured = base / text, match.groupdict()
            # A wildcard at the end also matches plots and checkpoints.
            if path.is_dir() or kind(path) in LOG_KINDS or not wildcards.endswith("*"):
                matches.append((path, captured.get("task", ""), captured.get("seed", "")))
    return base, matches


def _check_count(pattern: str, count: int) -> None:
    if count > limits.FILES:
        raise LevergateError(
            f"{pattern}: more than the limit of {limits.FILES:,} files. Name the logs with a "
            "pattern such as runs/{seed}/eval.csv."
        )


class _Search:
    def __init__(self, pattern: str, notes: Notes) -> None:
        self.pattern, self.notes, self.count = pattern, notes, 0

    def walk(self, folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        """Seeds are often linked in from elsewhere, so links are followed, but not in circles."""
        real = folder.resolve()
        if real in above:
            return
        if len(above) > limits.FOLDER_DEPTH:
            raise LevergateError(
                f"{folder}: nested deeper than the limit of {limits.FOLDER_DEPTH} folders."
            )
        for path in sorted(folder.iterdir()):
            self.count += 1
            _check_count(self.pattern, self.count)
            if path.name.startswith("."):
                continue
            if not path.is_dir():
                if kind(path) in LOG_KINDS and not path.is_fifo():
                    yield path
                elif not path.exists():
                    raise LevergateError(f"{path}: a link to nothing. Restore or remove it.")
                else:
                    self.notes.count("Files of other types, not read", 1, str(path))
            elif _NOT_LOGS.fullmatch(path.name):
                self.notes.count("Folders of checkpoints and the like, not read", 1, str(path))
            else:
                files = list(self.walk(path, (*above, real)))
                if not files and re.search(r"seed|run|^\d+$", path.name, re.IGNORECASE):
                    self.notes.add("Folders with no log, so perhaps missing seeds", str(path))
                yield from files
