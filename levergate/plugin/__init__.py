"""The pytest plugin. A campaign's conftest.py turns it on; it touches only files under gates/."""

import pytest

from levergate.arm import PROFILES
from levergate.plugin import executors
from levergate.plugin.finishing import Finishing
from levergate.plugin.running import Running
from levergate.plugin.selection import Selection

pytest_plugins = ["levergate.plugin.fixtures"]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("levergate")
    group.addoption(
        "--gate-profile",
        choices=PROFILES,
        default="laptop",
        help="The size at which to train (default: laptop).",
    )
    group.addoption(
        "--gate-record",
        action="store_true",
        help="Close the selected experiments: write their evidence under reports/.",
    )
    executors.add_options(group)


def pytest_configure(config: pytest.Config) -> None:
    for marker in (
        "mechanism: a check on pilot runs. If it fails, no seeds are spent.",
        "experiment(*experiments): apply this test only to these of the file's experiments.",
    ):
        config.addinivalue_line("markers", marker)
    if config.option.gate_record and config.option.gate_profile == "debug":
        raise pytest.UsageError("--gate-record: results of the debug profile are not findings.")
    selection = Selection(config)
    running = Running(selection)
    for stage in (selection, running, Finishing(selection, running)):
        config.pluginmanager.register(stage)
