"""The pytest plugin. A campaign's conftest.py turns it on; it touches only files under gates/."""

import pytest

from levergate.plugin import options
from levergate.plugin.finishing import Finishing
from levergate.plugin.previewing import Previewing
from levergate.plugin.publishing import Publishing
from levergate.plugin.running import Running
from levergate.plugin.selection import Selection, campaign_root

pytest_plugins = ["levergate.plugin.fixtures"]


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser.getgroup("levergate"))


def pytest_configure(config: pytest.Config) -> None:
    for marker in (
        "mechanism: a check on pilot runs. If it fails, no seeds are spent.",
        "experiment(*experiments): apply this test only to these of the file's experiments.",
    ):
        config.addinivalue_line("markers", marker)
    options.check_options(config)
    _take_over_from_xdist(config)
    selection = Selection(config)
    running = Running(selection)
    publishing = Publishing(selection, running)
    finishing = Finishing(selection, running, publishing)
    for stage in (selection, running, Previewing(selection), publishing, finishing):
        config.pluginmanager.register(stage)


def _take_over_from_xdist(config: pytest.Config) -> None:
    """An experiment's tests need one process and their order, so `-n` sets our workers instead."""
    option = config.option
    if getattr(option, "dist", "no") == "no" or not option.tx:
        return
    paths = [(config.invocation_params.dir / it.partition("::")[0]).resolve() for it in config.args]
    paths += [path / "gates" for path in paths if (path / "gates").is_dir()]
    if any(campaign_root(path, config) for path in paths):
        option.gate_workers = option.gate_workers or len(option.tx)
        option.dist, option.tx, option.numprocesses = "no", [], 0
