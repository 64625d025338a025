"""The user's sbatch options."""

import re
from collections.abc import Iterable
from math import ceil

from levergate.errors import LevergateError

Settings = dict[str, str]  # by submitit's spelling of the option. A flag's value is empty.

_DEFAULTS = {"time": "4:00:00"}
# Jobs are found by name, log to the store, are warned of their end by a signal, and are one task.
_RESERVED = {"array", "job_name", "output", "error", "signal", "wrap", "wait", "clusters"}
_RESERVED |= {"nodes", "ntasks", "ntasks_per_node", "parsable", "no_requeue"}
_RESERVED |= {"quiet"}  # sbatch would submit the jobs and keep their numbers to itself


def parse(options: Iterable[str]) -> Settings:
    """From `KEY=VALUE` or `KEY`. The last of a key holds, so the command line beats addopts."""
    settings = dict(_DEFAULTS)
    for option in options:
        if not (match := re.fullmatch(r"(?:--)?([a-z][a-z_-]+)(?:=(.+))?", option)):
            raise LevergateError(f"{option!r}: give a long sbatch option, such as partition=gpu.")
        if (key := match[1].replace("-", "_")) in _RESERVED:
            raise LevergateError(f"{option!r}: levergate decides {match[1]} itself. Leave it out.")
        settings[key] = match[2] or ""
    minutes(settings["time"])
    return settings


def minutes(time: str) -> int:
    """Of a time limit in any of sbatch's forms."""
    if not re.fullmatch(r"(\d+-)?\d+(:\d+){0,2}", time, re.ASCII) or not time.strip("0:-"):
        raise LevergateError(f"time={time}: give minutes, H:MM:SS or DAYS-HOURS, above zero.")
    days, _, clock = time.rpartition("-")
    parts = [int(part) for part in clock.split(":")]
    units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
    seconds = sum(part * unit for part, unit in zip(parts, units, strict=False))
    return int(days or 0) * 24 * 60 + ceil(seconds / 60)
