"""Times the report of a large ledger: building it, and opening it in Chromium.

python benchmarks/report_speed.py [--levers 200] [--keep FOLDER]
"""

import argparse
import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from levergate import files
from levergate.ledger import FORMAT
from levergate.report.html import render
from levergate.report.rows import evidence_fields
from levergate.stats import Curve, ScoreRange, compare_curves

TASKS = {"CartpoleSwingup": 600, "CartpoleBalance": 650, "ReacherEasy": 200, "PendulumSwingup": 400}
STEPS = np.arange(1, 11) * 2_000
# (gain, seeds an arm). The statistics are run once for each, since they are not what is timed.
DESIGNS = [(0.3, 10), (0, 20), (-0.3, 5), (0.08, 20), (0.02, 10), (-0.04, 20), (0.05, 5)]
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"

Row = dict[str, Any]


def evidence(gain: float, seeds: int, draw: np.random.Generator) -> Row:
    def arm(level: float) -> list[Curve]:
        means = level * draw.normal(1, 0.15, (seeds, 1, 1)) * np.tanh(STEPS / 8_000)[:, None]
        returns = means * draw.normal(1, 0.1, (seeds, len(STEPS), 4))
        return [Curve(str(seed), STEPS, each.clip(0, 1000)) for seed, each in enumerate(returns)]

    arms = [{task: arm(level * it) for task, level in TASKS.items()} for it in (1, 1 + gain)]
    ranges = dict.fromkeys(TASKS, ScoreRange(0, 1000))
    budgets = dict.fromkeys(TASKS, int(STEPS[-1]))
    return evidence_fields(compare_curves(*arms, budgets=budgets, margin=0.1, ranges=ranges), *arms)


def ledger(levers: int) -> list[Row]:
    """Every row is judged and has all its parts: the most that so many levers can ask."""
    draw = np.random.default_rng(0)
    judged = [evidence(gain, seeds, draw) for gain, seeds in DESIGNS]
    check = {
        "name": "test_peak",
        "outcome": "passed",
        "source": "def test_peak(peak):\n    assert peak.wins(by=0.10)",
        "seen": {"peak.wins(by=0.1)": "True: +25.0% [+20.0%, +30.0%], win at a margin of 10.0%."},
    }
    arms = ("baseline", "candidate")
    counts = {
        "steps": 20_000,
        "updates": 2_425,
        "parameters": 43_871,
        "flops": 3e11,
        "seconds": 9.5,
    }
    event = {"time": "2030-01-01T00:00:00Z", "attempt": 1, "text": "Registered."}
    shared = {
        "profile": "laptop",
        "recorded": True,
        "hypothesis": "Latents that change slowly make planning easier.",
        "arms": dict.fromkeys(arms, "TDMPC2()"),
        "checks": [check | {"kind": kind} for kind in ("mechanism", "mechanism", "gate", "gate")],
        "pilot": dict.fromkeys(TASKS, dict.fromkeys(arms, dict.fromkeys("abcd", 0.5))),
        "compute": dict.fromkeys(TASKS, dict.fromkeys(arms, counts)),
        "looks": [{"seeds": 5, "alpha": 0.005, "decision": "continue"}] * 2,
        "history": [event] * 3,
        "command": "pytest gates/test_lever.py",
    }
    rows = [shared | judged[at % len(judged)] | {"name": f"lever_{at}"} for at in range(levers)]
    return json.loads(json.dumps(rows))


@contextmanager
def timed(label: str, cpu: Callable[[], float]) -> Iterator[None]:
    wall, used = time.perf_counter(), cpu()
    yield
    print(f"| {label} | {time.perf_counter() - wall:.2f} s | {cpu() - used:.2f} s |", flush=True)


def browser_cpu() -> float:
    family = psutil.Process().children(recursive=True)
    return sum(sum(member.cpu_times()[:2]) for member in family)


def measure(levers: int, folder: Path) -> None:
    rows, page = ledger(levers), folder.resolve() / "index.html"
    print(f"| {levers} levers | Wall | CPU |\n| --- | --- | --- |")
    with timed("Build", time.process_time):
        files.write_json(folder / "ledger.json", FORMAT, {"levers": rows})
        files.write_text(page, render(rows))
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        tab.goto("data:text/html,A browser that is already open.")
        tab.evaluate(PAINTED)
        time.sleep(2)
        actions = {
            "Open": lambda: tab.goto(page.as_uri()),
            "Sort": lambda: tab.evaluate("document.querySelector('thead button').click()"),
            "Filter": lambda: tab.evaluate("document.querySelector('.counts button').click()"),
        }
        for label, action in actions.items():
            with timed(label, browser_cpu):
                action()
                tab.evaluate(PAINTED)
    print(f"\nThe page has {page.stat().st_size / 1e6:.1f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levers", type=int, default=200)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the page there")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(args.levers, args.keep or Path(folder))


if __name__ == "__main__":
    main()
