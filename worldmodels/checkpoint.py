"""A run's whole state as plain arrays in one .npz file."""

from pathlib import Path
from zipfile import BadZipFile

import jax
import jax.numpy as jnp
import numpy as np

from levergate.files import damaged
from worldmodels.loop import Training
from worldmodels.trainer import Trainer

FORMAT = 1
_NAME = "checkpoint.npz"


def save(folder: Path, state: Training) -> None:
    arrays = {jax.tree_util.keystr(path): leaf for path, leaf in jax.tree.leaves_with_path(state)}
    draft = folder / f"draft-{_NAME}"
    np.savez(draft, format=FORMAT, **arrays)
    draft.replace(folder / _NAME)


def load(folder: Path, trainer: Trainer) -> Training:
    """`trainer` must be that of the saved run, since it supplies the structure."""
    blank = trainer.start(seed=0)
    try:
        with np.load(folder / _NAME, allow_pickle=False) as arrays:
            if arrays["format"] != FORMAT:
                raise ValueError(f"it has format {arrays['format']}, not {FORMAT}")
            state: Training = jax.tree.map_with_path(
                lambda path, _: jnp.asarray(arrays[jax.tree_util.keystr(path)]), blank
            )
    except (OSError, EOFError, BadZipFile, KeyError, ValueError) as error:
        raise damaged(folder / _NAME, error, "Delete its folder to train it again.") from error
    return state
