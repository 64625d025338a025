"""Rollouts from a checkpoint, through an entry point, so that the harness imports no JAX."""

from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path

from levergate.errors import LevergateError, short_path
from levergate.probes.archive import array_names, load
from levergate.probes.names import canonical
from levergate.probes.rollouts import Rollouts


def rollouts_at(path: Path) -> Rollouts:
    """`path` is a file of rollouts, a checkpoint, or the folder of a run."""
    if not path.is_dir():
        present = array_names(path)
        if "agent" not in present or "latent" in map(canonical, present):
            return load(path)
    elif not any(path.glob("*.npz")):
        raise LevergateError(
            f"{short_path(path)} holds no checkpoint: give one run's folder, or an .npz file."
        )
    need = f"{short_path(path)}: probing a checkpoint needs the built-in agents"
    remedy = "Run `pip install 'levergate[train]'`."
    for entry in entry_points(group="levergate.rollouts", name="checkpoint"):
        try:
            collect: Callable[[Path], Rollouts] = entry.load()
            return collect(path)
        except ModuleNotFoundError as error:
            raise LevergateError(f"{need}, and {error.name} is missing. {remedy}") from error
    raise LevergateError(f"{need}, which are not installed. {remedy}")
