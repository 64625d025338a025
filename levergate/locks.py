"""Locks between processes. The kernel frees them, so a killed process leaves none behind."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[int | None]:
    """The file's descriptor once this process alone holds it, or None rather than wait.

    The holder may rename or delete the file, which filelock does not allow.
    """
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        try:
            if not _take(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB)):
                yield None
                return
            if _is_at(descriptor, path):
                yield descriptor
                return
        finally:
            os.close(descriptor)


def is_locked(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return not _take(file.fileno(), fcntl.LOCK_SH | fcntl.LOCK_NB)
    return False


def _take(descriptor: int, operation: int) -> bool:
    try:
        fcntl.flock(descriptor, operation)
    except BlockingIOError:
        return False
    return True


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False
