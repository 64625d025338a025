"""The files that a path or pattern stands for."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from levergate.errors import LevergateError
from levergate.logs import limits
from levergate.logs.formats import LOG_KINDS, kind
from levergate.logs.naming import read_names
from levergate.logs.notes import Notes
from levergate.logs.patterns import Match, is_wild, matches

_NO_LOG = "Folders with no log, so perhaps missing seeds"
# Trainers keep these beside their logs, and fill them with archives and JSON of other things.
_NOT_LOGS = re.compile(r"replay|checkpoints?|ckpt|wandb|(train|eval)_eps|__pycache__")


@dataclass(frozen=True)
class Found:
    """A file that may be a log.

    Attributes:
        parts: Its path below the pattern's fixed folders.
        names: The parts of its path that can name a run.
        task, seed: What the pattern captured; empty if it has no such placeholder.
        named: The pattern matched the file itself, not a folder above it.
    """

    path: Path
    parts: tuple[str, ...]
    names: tuple[str, ...]
    task: str
    seed: str
    named: bool


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key that puts `seed_2` before `seed_10`."""
    return [
        (len(piece) if index % 2 else 0, piece)
        for index, piece in enumerate(re.split(r"([0-9]+)", text))
    ]


def find_files(pattern: str, root: Path, tasks: Sequence[str] | None, notes: Notes) -> list[Found]:
    """Every candidate file, in natural order. With `{task}`, only those of `tasks`."""
    whole = Path(os.path.expanduser(pattern))  # noqa: PTH111  (Path's raises on an unknown user)
    found: dict[Path, Found] = {}
    search = _Search(pattern, tasks, notes)
    try:
        base, matched = search.match(whole, root)
        for match in matched:
            path = match.path
            files = list(search.walk(path, ())) if path.is_dir() else [path]
            if not files and (match.seed or match.task):
                raise LevergateError(f"{path}: no data: the folder holds no log.")
            if not files:
                notes.add(_NO_LOG, str(path))
            for file in files:
                names = match.names + file.relative_to(path).parts
                parts = file.relative_to(base).parts
                each = Found(file, parts, names, match.task, match.seed, named=file == path)
                found.setdefault(file, each)
    except OSError as error:
        raise LevergateError(f"{error.filename}: {error.strerror}.") from None
    if not found:
        wanted = f" for {', '.join(tasks)}" if tasks and "{task}" in pattern else ""
        raise LevergateError(
            f"{root / whole}: no logs found{wanted}. A log is a .csv, .tsv, .jsonl, .json, .txt, "
            ".npz or TensorBoard event file; a pattern may hold {task}, {seed}, * and **."
        )
    return sorted(found.values(), key=lambda each: natural(str(each.path)))


class _Search:
    def __init__(self, pattern: str, tasks: Sequence[str] | None, notes: Notes) -> None:
        self.pattern, self.tasks, self.notes, self.count = pattern, tasks, notes, 0

    def match(self, pattern: Path, root: Path) -> tuple[Path, list[Match]]:
        """The pattern's fixed folder, and its matches."""
        wild = [index for index, part in enumerate(pattern.parts) if is_wild(part)]
        path = root / pattern
        if path.is_dir():
            return path, [Match(path)]
        if path.exists():
            return path.parent, [Match(path, names=(path.name,))]
        if not wild:
            raise LevergateError(f"{path}: no such file or folder.")
        base, parts = root.joinpath(*pattern.parts[: wild[0]]), pattern.parts[wild[0] :]
        matched = self._matches(base, parts)
        if parts[-1].endswith(("*", "}")):  # which also matches plots and checkpoints
            matched = [
                match for match in matched if match.path.is_dir() or self._is_log(match.path)
            ]
        # In `seed_{seed}/eval.csv`, a seed that crashed before it wrote the file matches nothing.
        folders = pattern.parts[wild[0] : wild[-1] + 1]
        if len(folders) < len(parts) and folders[-1] not in ("**", "{task}"):
            filled = {folder for match in matched for folder in match.path.parents}
            for match in self._matches(base, folders):
                if match.path.is_dir() and match.path not in filled:
                    self.notes.add(_NO_LOG, str(match.path))
        return base, matched

    def walk(self, folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        """Seeds are often linked in from elsewhere, so links are followed, but not in circles."""
        real = folder.resolve()
        if real in above:
            return
        if len(above) > limits.FOLDER_DEPTH:
            raise LevergateError(
                f"{folder}: nested deeper than the limit of {limits.FOLDER_DEPTH} folders."
            )
        runs, bare = 0, []
        for path in sorted(folder.iterdir()):
            self._count()
            if path.name.startswith("."):
                continue
            if not path.exists():
                self.notes.add("Links to nothing, so perhaps missing seeds", str(path))
            elif not path.is_dir():
                if self._is_log(path):
                    yield path
            elif _NOT_LOGS.fullmatch(path.name):
                self.notes.count("Folders of checkpoints and the like, not read", 1, str(path))
            else:
                files = list(self.walk(path, (*above, real)))
                if not files:
                    bare.append(path)
                elif read_names([path.name]).run:
                    runs += 1
                yield from files
        for path in bare:
            if runs > 1 or re.search(r"seed|run|^s?\d+$", path.name, re.IGNORECASE):
                self.notes.add(_NO_LOG, str(path))

    def _matches(self, base: Path, parts: Sequence[str]) -> list[Match]:
        matched = []
        for match in matches(base, parts):
            self._count()
            if not match.task or self.tasks is None or match.task in self.tasks:
                matched.append(match)
        return sorted(matched, key=lambda match: match.path)

    def _is_log(self, path: Path) -> bool:
        if kind(path) in LOG_KINDS and not path.is_fifo():
            return True
        self.notes.count("Files of other types, not read", 1, str(path))
        return False

    def _count(self) -> None:
        self.count += 1
        if self.count > limits.FILES:
            raise LevergateError(
                f"{self.pattern}: more than the limit of {limits.FILES:,} files. Name the logs "
                "with a pattern such as runs/{seed}/eval.csv."
            )
