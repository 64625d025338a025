"""Writes that leave the old file or the new one, never half of either."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from levergate.errors import LevergateError, short_path


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A draft that becomes `path` once it is whole. worldmodels writes checkpoints with it."""
    draft = path.parent / f".{path.name}.{os.getpid()}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise LevergateError(f"{short_path(path)}: cannot write: {error.strerror}") from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def write_json(
    path: Path, version: int, content: dict[str, Any], indent: int | None = None
) -> None:
    write_text(path, json.dumps({"format": version, **content}, indent=indent) + "\n")


def read_json(path: Path, version: int, remedy: str) -> dict[str, Any]:
    """The content of a file from `write_json`. `remedy` tells the user what to do if damaged."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        found = content.pop("format")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(path, error, remedy) from error
    if found != version:
        raise LevergateError(
            f"{short_path(path)} has format {found}, but this levergate reads {version}: upgrade."
        )
    return content


def damaged(path: Path, cause: object, remedy: str) -> LevergateError:
    cause = f"{cause} is missing" if isinstance(cause, KeyError) else cause
    return LevergateError(f"{short_path(path)} is damaged ({cause}). {remedy}")
