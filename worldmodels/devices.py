"""The device and libraries that this process trains with."""

import os
import timeit
from collections.abc import Callable
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import jax
import numpy as np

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
    host = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    memory = (devices[0].memory_stats() or {}).get("bytes_limit", host)
    facts = {"device": devices[0].device_kind, **facts}
    return Platform(facts, gpus, gpus > 0, memory, _product_speed(4096 if gpus else 384))


def _product_speed(size: int) -> float:
    matrix = jax.device_put(np.ones((size, size), np.float32))
    seconds = timeit.repeat(lambda: (matrix @ matrix).block_until_ready(), number=1, repeat=5)
    return 2 * size**3 / min(seconds)


def keep_compiled_programs() -> None:
    """Turn on JAX's persistent cache, unless the user has."""
    config: Any = jax.config
    if config.jax_compilation_cache_dir is None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        config.update("jax_compilation_cache_dir", str(home / "levergate" / "jax"))
        config.update("jax_persistent_cache_min_compile_time_secs", 0.0)


@cache
def compiled(function: Callable[..., Any], optimisation: int | None, **options: Any) -> Any:
    """`jax.jit`, at one of LLVM's optimisation levels when on a CPU. None is XLA's default."""
    if jax.default_backend() != "cpu":
        return jax.jit(function, **options)
    # That pass splits each small sum into two kernels.
    compiler: dict[str, Any] = {"xla_disable_hlo_passes": "tree_reduction_rewriter"}
    if optimisation is not None:
        compiler["xla_backend_optimization_level"] = optimisation
        if optimisation == 0 and jax.__version_info__ < (0, 11):  # later ones lack the option
            compiler["xla_cpu_use_fusion_emitters"] = False
    return jax.jit(function, compiler_options=compiler, **options)
