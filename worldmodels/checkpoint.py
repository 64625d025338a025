"""A run's whole state as plain arrays in one .npz file."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import jax
import jax.numpy as jnp
import numpy as np

from levergate import files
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


def save(folder: Path, progress: Progress) -> None:
    leaves = jax.tree.leaves_with_path(progress.state)
    arrays = {jax.tree_util.keystr(path): leaf for path, leaf in leaves}
    arrays |= {name: value for name, value in vars(progress).items() if name != "state"}
    with files.replacing(folder / NAME) as file:
        np.savez(file, format=FORMAT, **arrays)


def load(folder: Path, trainer: Trainer) -> Progress:
    """`trainer` must be that of the saved run, since it supplies the structure."""
    blank = trainer.start(seed=0)
    try:
        with np.load(folder / NAME, allow_pickle=False) as arrays:
            if arrays["format"] != FORMAT:
                raise ValueError(f"it has format {arrays['format']}, not {FORMAT}")
            state = jax.tree.map_with_path(
                lambda path, _: jnp.asarray(arrays[jax.tree_util.keystr(path)]), blank
            )
            return Progress(
                state, arrays["returns"], float(arrays["seconds"]), bool(arrays["diverged"])
            )
    except (OSError, EOFError, BadZipFile, KeyError, ValueError) as error:
        raise files.damaged(folder / NAME, error, "Delete its folder to train it again.") from error
