"""A log file's text, within the limits."""

import gzip
import zlib
from pathlib import Path

from levergate.errors import LevergateError
from levergate.logs import limits
from levergate.logs.table import NotALog


def check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise LevergateError(
            f"{path}: larger than the limit of {limit // 2**20:,} MiB. Export only the scores."
        )


def check_rows(path: Path, rows: int) -> None:
    if rows > limits.ROWS:
        raise LevergateError(
            f"{path}: more than the limit of {limits.ROWS:,} rows. Export only the scores."
        )


def read_text(path: Path) -> str:
    check_size(path, path.stat().st_size, limits.TEXT_BYTES)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read(limits.TEXT_BYTES + 1)
    except UnicodeDecodeError:
        raise NotALog(f"{path}: not UTF-8 text. Save it as CSV in UTF-8.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise LevergateError(f"{path}: truncated or damaged gzip file ({error}).") from None
    check_size(path, len(text), limits.TEXT_BYTES)
    check_rows(path, text.count("\n"))
    return text
