"""How many workers this machine can hold, and the environment that keeps each in its place."""

import os

_WORKER_BYTES = 2 * 2**30
_PROGRAM_BYTES = 2**30 // 3
_MOST_PROGRAMS = 12  # each maps thousands of regions of memory, and Linux allows 65,530
# XLA sizes its thread pool by PJRT_NPROC, and the BLAS libraries by the others.
_THREAD_COUNTS = ("PJRT_NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
ONE_THREAD = dict.fromkeys(_THREAD_COUNTS, "1")
_MEMORY_SHARE = "XLA_PYTHON_CLIENT_MEM_FRACTION"  # JAX takes 0.75 of a GPU, whoever else is on it


def worker_variables(gpus: int, workers: int | None = None) -> list[dict[str, str]]:
    """For each worker: a GPU of its own or, with no GPU, one core's worth of threads."""
    if not gpus:
        return [ONE_THREAD] * (workers or _cpu_workers())
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    visible = listed.split(",")[:gpus] if listed else [str(index) for index in range(gpus)]
    devices = [visible[index % len(visible)].strip() for index in range(workers or gpus)]
    return [{"CUDA_VISIBLE_DEVICES": it} | _memory_share(devices.count(it)) for it in devices]


def most_programs(workers: int) -> int:
    """A worker keeps the memory of each program that it has run, and is replaced past these."""
    return min(max(_memory() // 2 // workers, _WORKER_BYTES) // _PROGRAM_BYTES, _MOST_PROGRAMS)


def _memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _memory_share(workers: int) -> dict[str, str]:
    if workers == 1 or _MEMORY_SHARE in os.environ:
        return {}
    return {_MEMORY_SHARE: f"{0.75 / workers:.3f}"}


def _cpu_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(cores or 1, round(_memory() / _WORKER_BYTES)))
