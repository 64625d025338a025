"""Times the runner on the real agent, in a new campaign, with the compile cache warm.

python benchmarks/runner_speed.py workers [--steps N] [--repeats N] [--with-lever]
python benchmarks/runner_speed.py store [--steps N] [--repeats N] [--runs N]
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

from levergate.inventory import take_stock
from levergate.scaffold import init_campaign
from levergate.sources import digest
from levergate.store import FOLDER, Store

CONTROLS = "pytest", "gates/test_controls.py"
LEVER = """\
from levergate import Experiment
from levers.smooth_latent import SmoothLatent
from worldmodels import TDMPC2

experiment = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(SmoothLatent()),
    tasks=["CartpoleSwingup"],
    steps={steps},
    seeds=5,
)


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)
"""


def new_campaign(root: Path, steps: int | None) -> Path:
    """`steps` replaces the controls' own."""
    init_campaign(root)
    if steps:
        controls = root / CONTROLS[1]
        controls.write_text(re.sub("STEPS = .*", f"STEPS = {steps}", controls.read_text()))
    return root


def curves(root: Path) -> dict[str, str]:
    """Exactly, and so that one NaN equals another."""
    items = take_stock(Store(root / FOLDER))
    return {item.slot.folder.name: repr(item.slot.load().returns) for item in items}


def timed(root: Path, *command: str) -> float:
    """A gate may fail, but an error would time nothing."""
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=root, capture_output=True, text=True
    )
    if done.returncode > 1 or re.search(r"\d+ errors? in ", done.stdout):
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - started


def time_workers(root: Path, args: argparse.Namespace) -> None:
    command = ("pytest", "gates/") if args.with_lever else CONTROLS
    timed(root, *command, "--gate-pilot")  # fills the compile cache
    expected, seconds = {}, {1: [], 2: []}
    for _ in range(args.repeats):
        for workers, times in seconds.items():
            shutil.rmtree(root / FOLDER)
            times.append(timed(root, *command, f"--gate-workers={workers}"))
            expected = expected or curves(root)
            assert curves(root) == expected
    one, two = map(median, seconds.values())
    print(f"| {len(expected)} runs, one worker | {one:.1f} s |")
    print(f"| Two workers | {two:.1f} s, {one / two:.2f}× sooner |")


def time_store(root: Path, args: argparse.Namespace) -> None:
    (root / "gates" / "test_smooth.py").write_text(LEVER.format(steps=args.steps or 16_000))
    commands = {
        "Judging one lever": ("pytest", "gates/test_smooth.py"),
        "Listing the store": ("levergate", "store"),
    }
    timed(root, *commands["Judging one lever"])
    store = Store(root / FOLDER)
    real = take_stock(store)
    run, identity = real[0].slot.load(), real[0].slot.read_identity()
    for runs in (len(real), args.runs):
        for number in range(len(real), runs):
            own = identity | {"arm": f"TDMPC2(Lever{number // 20}())", "seed": number % 20}
            slot = store.slot(digest(own), own)
            with patch("os.fsync"):  # or filling the store takes minutes
                slot.label()
                slot.save(run)
        for label, command in commands.items():
            seconds = median(timed(root, *command) for _ in range(args.repeats))
            print(f"| {label}, {runs:,} stored runs | {seconds:.1f} s |", flush=True)


def main() -> None:
    measures = {"workers": time_workers, "store": time_store}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--steps", type=int, help="of each run (default: the controls' own)")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--with-lever", action="store_true", help="train the example lever too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measures[args.measure](new_campaign(Path(folder), args.steps), args)


if __name__ == "__main__":
    main()
