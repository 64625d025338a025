"""Stable-Baselines3's `evaluations.npz` and `monitor.csv`."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from levergate.errors import LevergateError
from levergate.logs import columns, limits
from levergate.logs.delimited import MONITOR_COLUMNS
from levergate.logs.notes import listing
from levergate.logs.numbers import parse_columns
from levergate.logs.source import Logs
from levergate.logs.table import NotALog, Table
from levergate.logs.text import check_rows, check_size

MONITOR_SCORE = "monitor/return"


def read_evaluations(path: Path) -> Table:
    """`timesteps[evaluation]`, with `results` and perhaps `successes[evaluation, episode]`."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
            if not {"timesteps", "results"} <= members.keys():
                raise NotALog(
                    f"{path}: has the arrays {listing(members)}, not the timesteps and results of "
                    "an evaluations.npz."
                )
            names = [name for name in members if name in ("timesteps", "results", "successes")]
            check_size(path, sum(members[name].file_size for name in names), limits.TEXT_BYTES)
            arrays: dict[str, NDArray[Any]] = {}
            for name in names:
                with archive.open(members[name]) as member:
                    arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        MemoryError,
        RuntimeError,
        TokenError,
        ValueError,
    ) as error:
        raise LevergateError(
            f"{path}: truncated, damaged, or not plain arrays of numbers ({error})."
        ) from None
    steps, shape = arrays.pop("timesteps"), arrays["results"].shape
    if not arrays["results"].size:
        raise LevergateError(f"{path}: no data: results is empty.")
    for name, array in {"timesteps": steps, **arrays}.items():
        if array.dtype.kind not in "biuf":
            raise LevergateError(f"{path}: {name} holds {array.dtype}, not numbers.")
    if steps.ndim != 1 or shape[:1] != steps.shape or len(shape) > 2:
        raise LevergateError(
            f"{path}: results has shape {shape} and timesteps {steps.shape}, but each timestep "
            "needs one row of results."
        )
    check_rows(path, arrays["results"].size)
    episodes = arrays["results"].size // len(steps)
    cells = {name: array.ravel() for name, array in arrays.items() if array.shape == shape}
    cells["timesteps"] = np.repeat(steps, episodes)
    return Table(
        path,
        list(cells),
        lambda name: cells[name].tolist(),
        lambda row: f"{path}, evaluation {row // episodes + 1}",
        episodic=True,
    )


def monitor_start(text: str) -> float | None:
    """The clock time in the first line, `#{"t_start": ...}`, that a monitor's times count from."""
    try:
        return float(json.loads(text[1 : text.find("\n")])["t_start"])
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        return None


def merge_monitors(monitors: Sequence[tuple[Table, float | None]], logs: Logs) -> Table:
    """One run's episodes in the order they ended. The step is the sum of their lengths so far."""
    parsed = []
    for table, start in monitors:
        names = [columns.find(table.names, name) or name for name in MONITOR_COLUMNS]
        returns, lengths, times = parse_columns(
            {name: table.column(name) for name in names},
            table.locate,
            table.separator,
            logs.decimal,
        )
        if len(monitors) > 1 and start is None:
            raise LevergateError(
                f"{table.path}:1: no t_start, so its episodes cannot be put in order with those of "
                "the run's other monitor files."
            )
        # Appending to a monitor file restarts its clock, and its rows are in order regardless.
        parsed.append((returns, lengths, np.maximum.accumulate(times) + (start or 0.0)))
    returns, lengths, times = (np.concatenate(arrays) for arrays in zip(*parsed, strict=True))
    order = np.argsort(times, kind="stable")
    cells: dict[str, Sequence[Any]] = {"timesteps": np.cumsum(lengths[order]).tolist()}
    extra = {
        name
        for name in monitors[0][0].names
        if name.lower() not in MONITOR_COLUMNS and all(name in table.names for table, _ in monitors)
    }
    for name in sorted(extra):
        joined = [cell for table, _ in monitors for cell in table.column(name)]
        cells[name] = [joined[row] for row in order]
    cells["r" if logs.column == "r" else MONITOR_SCORE] = returns[order].tolist()
    firsts = np.cumsum([0] + [len(each[0]) for each in parsed])
    locators = [table.locate for table, _ in monitors]

    def locate(row: int) -> str:
        file = int(np.searchsorted(firsts, order[row], side="right")) - 1
        return locators[file](order[row] - firsts[file])

    return Table(monitors[0][0].path, list(cells), cells.__getitem__, locate, episodic=True)
