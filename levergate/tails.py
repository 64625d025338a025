"""The end of a log, for an error message."""

import os
from pathlib import Path

from levergate.errors import short_path

_BYTES, _LINES, _WIDTH = 32_000, 8, 200
_CRASH, _CRASH_LINES = "Fatal Python error", 6


def size_of(log: Path) -> int:
    try:
        return log.stat().st_size
    except OSError:
        return 0


def with_tail(message: str, log: Path, start: int = 0) -> str:
    """What lies before the byte `start` is from an earlier attempt."""
    try:
        with log.open("rb") as file:
            file.seek(max(start, file.seek(0, os.SEEK_END) - _BYTES))
            lines = file.read(_BYTES).decode(errors="replace").splitlines()
    except OSError:
        return message
    # A crash prints its innermost frames first, and what follows them says nothing.
    if crashes := [number for number, line in enumerate(lines) if line.startswith(_CRASH)]:
        del lines[crashes[-1] + _CRASH_LINES :]
    tail = [f"  {line[:_WIDTH]}" for line in lines if line.strip()][-_LINES:]
    return "\n".join([message, f"Log: {short_path(log)}", *tail])
