"""Finished runs, from anyone's logs, as curves that the statistics can judge.

One arm passes through these modules in order: `discovery` finds its files, `selection` picks one
log a run, `formats` reads each into a `table`, `extraction` splits tables into runs, `identity`
gives every run a task and a seed, and `attempts` leaves one run a seed. `arms` then matches two
arms and `budget` cuts them to one length.
"""

from levergate.logs.arms import UNMATCHED, LoadedArms, load_arms, load_run
from levergate.logs.source import Logs

__all__ = ["UNMATCHED", "LoadedArms", "Logs", "load_arms", "load_run"]
