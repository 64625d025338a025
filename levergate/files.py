"""Writes that leave the old file or the new one, never half of either."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from levergate.errors import LevergateError, short_path
from levergate.locks import locked

DRAFTS = ".*.tmp"
_FREE_SPACE = "Free some space (see `levergate store`), and run it again."
_MOUNT = "Use a file system with locks (on Lustre, the flock mount option)."
_REMEDIES = {
    errno.ENOSPC: _FREE_SPACE,
    errno.EDQUOT: _FREE_SPACE,
    errno.ENOSYS: _MOUNT,
    errno.ENOLCK: _MOUNT,
}


class UnreadableError(LevergateError):
    """A file that may well be sound, so deleting it is no remedy."""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once all of it is on the disk."""
    # One name for every writer, so that the next write clears away what a killed one left.
    draft = path.parent / DRAFTS.replace("*", path.name)
    with writing_to(path), locked(draft) as descriptor:
        assert descriptor is not None
        try:
            os.ftruncate(descriptor, 0)
            with os.fdopen(descriptor, "wb", closefd=False) as file:
                yield file
            os.fsync(descriptor)
            draft.replace(path)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
    _sync(path.parent)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Reports an OSError as a failure to write there."""
    try:
        yield
    except OSError as error:
        cause = f"{short_path(path)}: cannot write: {error.strerror or error}"
        raise LevergateError(with_remedy(cause, error)) from error


def with_remedy(message: str, error: BaseException) -> str:
    remedy = _REMEDIES.get(error.errno or 0) if isinstance(error, OSError) else None
    return f"{message}. {remedy}" if remedy else message


def _sync(folder: Path) -> None:
    with suppress(OSError):  # some file systems cannot sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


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
    except (FileNotFoundError, IsADirectoryError) as error:
        raise damaged(path, error.strerror, remedy) from error
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(path, error, remedy) from error
    if found != version:
        raise too_new(path, found, version)
    return content


def unreadable(path: Path, error: OSError) -> LevergateError:
    return UnreadableError(f"{short_path(path)}: cannot read: {error.strerror or error}.")


def too_new(path: Path, found: object, version: int) -> LevergateError:
    return UnreadableError(
        f"{short_path(path)} has format {found}, but this levergate reads {version}: upgrade."
    )


def damaged(path: Path, cause: object, remedy: str) -> LevergateError:
    cause = f"{cause} is missing" if isinstance(cause, KeyError) else cause
    return LevergateError(f"{short_path(path)} is damaged ({cause}). {remedy}")
