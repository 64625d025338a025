"""A run's whole state as plain arrays in one .npz file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import jax
import jax.numpy as jnp
import numpy as np

from levergate import files
from levergate.errors import LevergateError, short_path
from worldmodels.loop import Training
from worldmodels.trainer import Trainer

FORMAT = 1
NAME = "checkpoint.npz"


@dataclass
class Progress:
    """How far one seed has got."""

    state: Training
    returns: np.ndarray  # [evaluation, episode], NaN until evaluated and from a divergence on
    seconds: float = 0.0
    diverged: bool = False

    @classmethod
    def start(cls, trainer: Trainer, seed: int) -> "Progress":
        shape = trainer.schedule.evaluations, trainer.schedule.episodes
        return cls(trainer.start(seed), np.full(shape, np.nan))


def file_at(path: Path) -> Path:
    """A checkpoint, given as itself or as its run's folder."""
    return path / NAME if path.is_dir() else path


def save(folder: Path, progress: Progress, origin: str = "") -> None:
    leaves = jax.tree.leaves_with_path(progress.state)
    arrays = {jax.tree_util.keystr(path): leaf for path, leaf in leaves}
    arrays |= {name: value for name, value in vars(progress).items() if name != "state"}
    with files.replacing(folder / NAME) as file:
        np.savez(file, format=FORMAT, agent=origin, **arrays)


def origin_of(path: Path) -> str:
    """The text that `origin.write` gave for its run."""
    with _opened(path) as arrays:
        return str(arrays["agent"])


def load(path: Path, trainer: Trainer) -> Progress:
    """`trainer` must be that of the saved run, since it supplies the structure."""
    blank = trainer.start(seed=0)
    with _opened(path) as arrays:

        def restored(keys: Any, like: jax.Array) -> jax.Array:
            name = jax.tree_util.keystr(keys)
            if (saved := arrays[name]).shape != like.shape:
                raise ValueError(f"{name} has shape {saved.shape}, not {like.shape}")
            return jnp.asarray(saved, like.dtype)

        state = jax.tree.map_with_path(restored, blank)
        return Progress(
            state, arrays["returns"], float(arrays["seconds"]), bool(arrays["diverged"])
        )


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    file = file_at(path)
    if not file.exists():
        raise LevergateError(
            f"{short_path(file)} does not exist. Only pilots and runs trained with Seed.keep leave "
            "a checkpoint."
        )
    try:
        with np.load(file, allow_pickle=False) as arrays:
            if arrays["format"] != FORMAT:
                raise ValueError(f"it has format {arrays['format']}, not {FORMAT}")
            yield arrays
    except (OSError, EOFError, BadZipFile, KeyError, TypeError, ValueError) as error:
        raise files.damaged(file, error, "Delete its folder to train it again.") from error
