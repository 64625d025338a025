"""levergate: does this idea really work?

Names load on first use, so that the command line starts without NumPy or pytest.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from levergate.command import Command as Command
    from levergate.discovery import Unclaimed as Unclaimed
    from levergate.errors import LevergateError as LevergateError
    from levergate.experiment import Experiment as Experiment
    from levergate.experiment import Reference as Reference
    from levergate.experiment import Study as Study
    from levergate.logs import Logs as Logs
    from levergate.prediction import falsifies_the_criterion as falsifies_the_criterion
    from levergate.probes import probe as probe
    from levergate.stats import Absolute as Absolute
    from levergate.stats import Ratio as Ratio
    from levergate.stats import ScoreRange as ScoreRange
    from levergate.stats import Share as Share
    from levergate.stats import compare as compare

_HOMES = {
    "Absolute": "stats",
    "Command": "command",
    "Experiment": "experiment",
    "LevergateError": "errors",
    "Logs": "logs",
    "Ratio": "stats",
    "Reference": "experiment",
    "ScoreRange": "stats",
    "Share": "stats",
    "Study": "experiment",
    "Unclaimed": "discovery",
    "compare": "stats",
    "falsifies_the_criterion": "prediction",
    "probe": "probes",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'levergate' has no attribute {name!r}")
    return getattr(import_module(f"levergate.{_HOMES[name]}"), name)
