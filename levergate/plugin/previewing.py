"""`--gate-plan` and `--gate-register`, which take the place of running the tests."""

from collections.abc import Callable

import pytest

from levergate.errors import LevergateError
from levergate.plugin.selection import Selection
from levergate.preview import Preview, register
from levergate.trial import Trial


class Previewing:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._lines: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        option = session.config.option
        if option.collectonly or session.testsfailed:
            return None
        if option.gate_register:
            self._each(session, register)
        elif option.gate_plan:
            preview = Preview()
            self._each(session, preview.of)
            self._lines.append(preview.total())
        return True if option.gate_register or option.gate_plan else None

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._lines:
            registers = terminalreporter.config.option.gate_register
            terminalreporter.write_sep("=", "registry" if registers else "plan")
            terminalreporter.write_line("\n".join(self._lines))

    def _each(self, session: pytest.Session, describe: Callable[[Trial], str]) -> None:
        for trial in self._selection.selected:
            try:
                if trial.error:
                    raise LevergateError(trial.error)
                self._lines.append(describe(trial))
            except LevergateError as error:
                self._lines.append(f"{trial.name}: ERROR: {error}")
                session.testsfailed += 1
