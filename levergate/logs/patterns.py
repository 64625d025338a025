"""Paths with `{task}`, `{seed}`, `*` and `**`. Every other character stands for itself."""

import glob
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_WILDCARD = re.compile(r"(\{task\}|\{seed\}|\*\*/|\*)")


@dataclass(frozen=True)
class Match:
    """A file or folder that fits a pattern.

    Attributes:
        task, seed: What the placeholders stood for; empty where the pattern has none.
        names: The parts of the path that can still name a run: no task and no fixed folder.
    """

    path: Path
    task: str = ""
    seed: str = ""
    names: tuple[str, ...] = ()


def is_wild(part: str) -> bool:
    return bool(_WILDCARD.search(part))


def matches(base: Path, parts: Sequence[str]) -> Iterator[Match]:
    wildcards, expression, tasks = "", "", 0
    for index, piece in enumerate(_WILDCARD.split("/".join(parts))):
        if index % 2 == 0:
            wildcards += glob.escape(piece)
            expression += re.escape(piece)
            continue
        wildcards += piece if piece == "**/" else "" if wildcards.endswith("*") else "*"
        if piece == "{task}":
            expression += f"(?P<task{tasks}>{'(?P=task0)' if tasks else '[^/]+?'})"
            tasks += 1
        elif piece == "{seed}":
            expression += "(?P=seed)" if "(?P<seed>" in expression else "(?P<seed>[^/]+?)"
        else:
            expression += "[^/]*" if piece == "*" else "(?:.*/)?"
    # Path.glob does not follow links under `**`, which would lose linked seeds.
    for found in glob.iglob(wildcards, root_dir=base, recursive=True):  # noqa: PTH207
        text = Path(found).as_posix()
        if match := re.fullmatch(expression, text):
            for task in reversed(range(tasks)):
                text = text[: match.start(f"task{task}")] + text[match.end(f"task{task}") :]
            path, captured = base / found, match.groupdict()
            *folders, last = text.split("/")
            names = [name for name in folders if name not in parts]
            names += [] if last in parts and path.is_dir() else [last]
            yield Match(path, captured.get("task0", ""), captured.get("seed", ""), tuple(names))
