"""The options that say where runs are trained, and the runner that they ask for."""

import argparse
from collections.abc import Callable
from pathlib import Path

import pytest

from levergate.errors import LevergateError
from levergate.local import LocalRunner
from levergate.plugin.progress import ProgressDisplay
from levergate.runner import Runner
from levergate.slurm.settings import parse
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
    if config.option.gate_executor == "local":
        return LocalRunner(store, config.option.gate_workers, display)
    from levergate.slurm.runner import SlurmRunner  # submitit is slow to import

    settings = parse(config.option.gate_slurm)
    runner = SlurmRunner(store, settings, config.option.gate_workers, display)
    config.pluginmanager.register(_Farewell(lambda: runner.farewell))
    return runner


class _Farewell:
    def __init__(self, text: Callable[[], str | None]) -> None:
        self._text = text

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if text := self._text():
            terminalreporter.write_line(text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give 1 or more.")
    return int(text)


def _setting(text: str) -> str:
    try:
        parse([text])
    except LevergateError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return text
