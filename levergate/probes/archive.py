"""Rollouts as one .npz file, with an array for each field. Nothing in it is ever unpickled.

Nested rollouts take prefixes: `count5_latent`, `flat_latent`, `flat_count5_latent`.
"""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np

from levergate.errors import LevergateError, short_path
from levergate.logs.notes import listing
from levergate.probes import names
from levergate.probes.arrays import Numbers, numbers
from levergate.probes.rollouts import Rollouts

MAX_BYTES = 4 * 2**30

_BOUNDARIES = re.compile(
    r"(?i)(is_)?(done|mask|valid|termina(l|tion)|truncat(ed|ion)|first|last)s?"
)
_DAMAGE = (BadZipFile, zlib.error, EOFError, MemoryError, RuntimeError, TokenError, ValueError)


def save(path: str | Path, rollouts: Rollouts) -> None:
    arrays: dict[str, Any] = {name: numbers(each, name) for name, each in _flattened(rollouts)}
    try:
        with Path(path).open("wb") as file:
            np.savez(file, **arrays)
    except OSError as error:
        raise LevergateError(f"{short_path(path)}: cannot write: {error.strerror}") from error


def load(path: str | Path) -> Rollouts:
    with _opened(path) as archive:
        wanted, others = _sorted_members(archive)
        boundaries = [name for name in others if _BOUNDARIES.fullmatch(name)]
        size = sum(
            each.file_size for each in (*wanted.values(), *map(others.__getitem__, boundaries))
        )
        if size > MAX_BYTES:
            raise LevergateError(
                f"its arrays take {size / 2**30:.1f} GiB, and the limit is {MAX_BYTES / 2**30:g}: "
                "save fewer episodes, as float32."
            )
        if "length" not in wanted:
            for name in boundaries:
                _refuse_boundaries(name, _read(archive, others[name]))
        arrays = {name: _read(archive, member) for name, member in wanted.items()}
        rollouts = _nested(arrays, "", [*wanted, *others])
    return replace(rollouts, notes=(f"Arrays not read: {listing(others)}.",) if others else ())


def array_names(path: str | Path) -> list[str]:
    with _opened(path) as archive:
        return [_name(member) for member in archive.infolist()]


@contextmanager
def _opened(path: str | Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except LevergateError as error:
        raise LevergateError(f"{short_path(path)}: {error}") from None
    except OSError as error:
        raise LevergateError(
            f"{short_path(path)}: cannot read: {error.strerror or error}"
        ) from None
    except _DAMAGE as error:
        raise LevergateError(
            f"{short_path(path)} is cut short, or is no .npz file ({error}). "
            "Save it again with numpy.savez."
        ) from None


def _name(member: ZipInfo) -> str:
    return member.filename.removesuffix(".npy")


def _sorted_members(archive: ZipFile) -> tuple[dict[str, ZipInfo], dict[str, ZipInfo]]:
    """The members that the probes read, by their canonical names, and the others."""
    wanted: dict[str, ZipInfo] = {}
    others = {}
    for member in archive.infolist():
        if (name := names.canonical(_name(member))) is None:
            others[_name(member)] = member
        elif wanted.setdefault(name, member) is not member:
            raise LevergateError(
                f"`{_name(wanted[name])}` and `{_name(member)}` both mean `{name}`: keep one."
            )
    for name in others:
        # Ignoring a misspelt `length` or `attention` would change the verdict in silence.
        if (meant := names.misspelling_of(name)) and meant not in wanted:
            raise LevergateError(f"`{name}` is not a known array: call it `{meant}`, or remove it.")
    return wanted, others


def _read(archive: ZipFile, member: ZipInfo) -> Numbers:
    with archive.open(member) as file:
        try:
            return np.lib.format.read_array(file, allow_pickle=False)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
    raise LevergateError(
        f"`{_name(member)}` holds pickled objects, which are never loaded. Save an array of "
        "numbers, with episodes padded to one size and a `length` array."
    )


def _refuse_boundaries(name: str, marks: Numbers) -> None:
    if marks.ndim > 1 and len(np.unique(marks[:, 1:-1])) > 1:
        raise LevergateError(
            f"`{name}` changes within an episode. Put each episode in a row of its own, and give "
            "`length` and `terminated`, one entry an episode."
        )


def _flattened(rollouts: Rollouts, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name in names.ARRAYS:
        if (array := getattr(rollouts, name)) is not None:
            yield prefix + name, array
    for count, each in rollouts.held_out.items():
        yield from _flattened(each, f"{prefix}count{count}_")
    if rollouts.flat is not None:
        yield from _flattened(rollouts.flat, f"{prefix}flat_")


def _nested(arrays: dict[str, Numbers], prefix: str, present: list[str]) -> Rollouts:
    for name in names.REQUIRED:
        if prefix + name not in arrays:
            raise LevergateError(
                f"`{prefix}{name}` is missing. The probes need latent[episode, step, dim], "
                "value[episode, step] and reward[episode, step]; "
                f"found {listing(present) or 'none'}."
            )
    found = (re.match(prefix + names.COUNT, name) for name in arrays)
    counts = sorted({int(match[1]) for match in found if match})
    has_flat = not prefix and any(name.startswith("flat_") for name in arrays)
    given: dict[str, Any] = {name: arrays.get(prefix + name) for name in names.ARRAYS}
    return Rollouts(
        **given,
        held_out={count: _nested(arrays, f"{prefix}count{count}_", present) for count in counts},
        flat=_nested(arrays, "flat_", present) if has_flat else None,
    )
