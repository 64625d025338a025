"""Writes a campaign and runs real pytest on it."""

import json
import shutil
import textwrap
from pathlib import Path

STANDARD_GATES = """
def test_peak(peak):
    assert peak.wins(by=0.10)

def test_final(final):
    assert final.wins(by=0.10)
"""
IMPORTS = """\
import pytest
from levergate import Absolute, Command, Experiment, Logs, ScoreRange, Study, Unclaimed
from toy import SUITE, TASKS, Knob, Toy
"""


class Campaign:
    def __init__(self, pytester):
        self.pytester, self.root = pytester, pytester.path
        pytester.makeini("[pytest]")
        pytester.makeconftest('pytest_plugins = ["levergate.plugin"]')
        shutil.copy(Path(__file__).with_name("toy.py"), self.root)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def gate(self, file, levers="Knob(gain=50)", tests=STANDARD_GATES, head="", **options):
        options = {"baseline": "Toy()", "candidate": f"Toy({levers})", "tasks": "SUITE"} | options
        arguments = ", ".join(f"{key}={value}" for key, value in options.items())
        text = f"{IMPORTS}{head}\nexperiment = Experiment({arguments})\n{textwrap.dedent(tests)}"
        self.write(f"gates/test_{file}.py", text)

    def lever(self, name, gain=50, extra=""):
        text = f'''
            from dataclasses import dataclass
            from toy import Knob
            {extra}

            @dataclass(frozen=True)
            class {name.title()}(Knob):
                """The {name} idea."""

                gain: float = {gain}
            '''
        self.write(f"levers/{name}.py", text)

    def standard_gates(self):
        unclaimed = "lambda lever: Experiment(baseline=Toy(), candidate=Toy(lever), tasks=SUITE)"
        text = f"{IMPORTS}\nlevers = Unclaimed(Knob, {unclaimed})\n{STANDARD_GATES}"
        self.write("gates/test_standard.py", text)

    def run(self, *arguments):
        selects = any(argument.startswith("gates") for argument in arguments)
        return self.pytester.runpytest_subprocess(*([] if selects else ["gates/"]), *arguments)

    def rows(self):
        ledger = json.loads((self.root / "reports" / "ledger.json").read_text())
        return {row["name"]: row for row in ledger["levers"]}

    def verdicts(self):
        return {name: row["verdict"] for name, row in self.rows().items()}

    def runs(self):
        """(levers, task, seed, process, GPU) of every run trained."""
        path = self.root / "runs.txt"
        return (
            [tuple(line.split()) for line in path.read_text().splitlines()] if path.exists() else []
        )

    def seeds_spent(self):
        return [run[:3] for run in self.runs() if int(run[2]) // 1_000_000 != 1]

    def registry(self):
        path = self.root / "reports" / "registry.jsonl"
        return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
