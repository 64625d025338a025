"""The files that decide what a `Command` does."""

import ast
import glob
import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from levergate.errors import LevergateError
from levergate.sources import canonical, digest, imports_of, is_installed
from levergate.store import FOLDER

_SHELL_WORD = re.compile(r"\$\w+|([\w./+-]+)")  # a variable gives an empty one
_SOURCES = {".py", ".sh", ".bash", ".yaml", ".yml", ".toml", ".json", ".gin", ".cfg", ".ini"}


def files_of(words: Sequence[str], globs: Sequence[str], root: Path) -> dict[str, str]:
    """A digest of each, by its path from `root`. In Python files, only the syntax counts."""
    paths = [it for word in words if word.startswith("PYTHONPATH=") for it in word[11:].split(":")]
    folders = [root, root / "src", *(root / it for it in paths)]
    pending = [*_with_scripts(_named(words, root, folders), root, folders), *_matched(globs, root)]
    folders = list(dict.fromkeys([*folders, *(it.parent for it in pending if it.suffix == ".py")]))
    found: dict[Path, str] = {}
    while pending:
        path = Path(os.path.normpath(pending.pop()))
        if path in found:
            continue
        try:
            if tree := _syntax(path):
                found[path] = digest(canonical(tree))
                pending += _imported(tree, path, folders)
            else:
                with path.open("rb") as file:
                    found[path] = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        except OSError as error:
            raise LevergateError(f"{path}: cannot read: {error.strerror}") from error
    return {os.path.relpath(path, root): found[path] for path in sorted(found)}


def _named(words: Sequence[str], root: Path, folders: Sequence[Path]) -> Iterator[Path]:
    for place, word in enumerate(words):
        for text in {word, word.partition("=")[2]}:
            path = root / text
            # An interpreter is no part of the trainer, and differs between machines.
            is_ours = text != sys.executable and os.path.isfile(path)  # noqa: PTH113 (never raises)
            if is_ours and (place or _is_script(path)):
                yield path
    for flag, module in pairwise(words):
        for folder in folders if flag == "-m" else ():
            yield from _modules(f"{module}.__main__", folder)


def _with_scripts(named: Iterable[Path], root: Path, folders: Sequence[Path]) -> list[Path]:
    """With the code and settings that shell scripts among them mention, and so on."""
    found = list(named)
    for path in found:
        if path.suffix in (".sh", ".bash") or (not path.suffix and _is_script(path)):
            words = [it.lstrip("/") for it in _SHELL_WORD.findall(path.read_text(errors="replace"))]
            # A script may change to its own folder, or to one that it names.
            named_folders = filter(os.path.isdir, (root / it for it in words if it.strip(".")))
            for place in dict.fromkeys([root, path.parent, *named_folders]):
                for each in _named(["", *words], place, [place, *folders]):
                    each = Path(os.path.normpath(each))
                    if each.suffix in _SOURCES and each not in found:
                        found.append(each)
    return found


def _is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"#!" and not (path.parent.parent / "pyvenv.cfg").exists()


def _matched(globs: Sequence[str], root: Path) -> Iterator[Path]:
    for pattern in globs:
        pattern = f"{pattern}/**" if (root / pattern).is_dir() else str(pattern)
        paths = [root / it for it in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
        paths = [it for it in paths if it.is_file() and not {FOLDER, "__pycache__"} & set(it.parts)]
        own = (root / "reports", root / "gates")  # which change as the campaign goes on
        paths = [it for it in paths if not any(map(it.is_relative_to, own))]
        if not paths:
            raise LevergateError(f"sources: {pattern} matches no file.")
        yield from paths


def _syntax(path: Path) -> ast.Module | None:
    """None for all but valid Python. The trainer may be of a later version than this process."""
    try:
        return ast.parse(path.read_bytes()) if path.suffix == ".py" else None
    except (SyntaxError, ValueError):
        return None


def _imported(tree: ast.Module, path: Path, folders: Sequence[Path]) -> Iterator[Path]:
    for folder in folders:
        inside = path.parent.relative_to(folder).parts if path.is_relative_to(folder) else ()
        for name in imports_of(tree, ".".join(inside)):
            yield from _modules(name, folder)


def _modules(name: str, folder: Path) -> Iterator[Path]:
    """The module of this name, and the packages above it."""
    for part in name.split("."):
        folder = folder / part
        for path in (folder / "__init__.py", folder.parent / f"{part}.py"):
            if path.is_file() and not is_installed(path):
                yield path
