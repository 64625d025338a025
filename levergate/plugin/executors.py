"""The options that say where runs are trained, and the runner that they ask for."""

import argparse
from pathlib import Path

import pytest

from levergate.local import LocalRunner
from levergate.plugin.progress import ProgressDisplay
from levergate.runner import Runner
from levergate.store import FOLDER, Store


def add_options(group: pytest.OptionGroup) -> None:
    group.addoption(
        "--gate-workers",
        type=_count,
        metavar="N",
        help="Worker processes (default: one for each GPU, or with none, for each core). "
        "With Slurm, the most jobs of one array that run at once.",
    )
    group.addoption(
        "--gate-executor",
        choices=("local", "slurm"),
        default="local",
        help="Where to train: on this machine (the default) or in Slurm jobs.",
    )
    group.addoption(
        "--gate-slurm",
        type=_setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="An sbatch option for each job, such as partition=gpu, gpus=1, time=8:00:00 or "
        "mem=16G. Repeat it for several.",
    )


def make_runner(config: pytest.Config, root: Path) -> Runner:
    store, display = Store(root / FOLDER), ProgressDisplay(config).shown
    return LocalRunner(store, config.option.gate_workers, display)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give 1 or more.")
    return int(text)


def _setting(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    return key, value
