"""The device and libraries that this process trains with."""

import os
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import jax

from levergate.arm import Platform
from levergate.errors import LevergateError

_LIBRARIES = ("jax", "jaxlib", "flax", "optax", "numpy", "mujoco", "mujoco-mjx", "playground")


@cache
def platform() -> Platform:
    """JAX takes a GPU when it sees one."""
    try:
        facts = {name: version(name) for name in _LIBRARIES}
    except PackageNotFoundError as error:
        raise LevergateError(
            f"{error.name} is missing: install levergate's train extra."
        ) from error
    devices = jax.devices()
    gpus = sum(device.platform == "gpu" for device in devices)
    return Platform({"device": devices[0].device_kind, **facts}, gpus)


def keep_compiled_programs() -> None:
    """Turn on JAX's persistent cache, unless the user has."""
    if jax.config.jax_compilation_cache_dir is None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        jax.config.update("jax_compilation_cache_dir", str(home / "levergate" / "jax"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.0)
