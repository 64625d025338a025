"""Kills the controls at random moments, and checks that they end as if undisturbed.

python benchmarks/runner_kills.py [--steps N] [--kills N] [--most-workers N] [--seed N]
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from runner_speed import CONTROLS, curves, new_campaign, timed

from levergate.store import FOLDER


def written(root: Path, name: str) -> dict[Path, int]:
    """When each run's file of this name was last written."""
    times = {}
    for path in (root / FOLDER).glob(f"runs/*/{name}"):
        with suppress(FileNotFoundError):
            times[path] = path.stat().st_mtime_ns
    return times


def kill_once(root: Path, workers: int, chance: random.Random, pace: float) -> str:
    """One time in four as it starts, and otherwise within a run's time of its first save."""

    def saved() -> dict[Path, int]:
        return written(root, "run.json") | written(root, "checkpoint.npz")

    before, is_early = saved(), chance.random() < 0.25
    command = [sys.executable, "-m", *CONTROLS, f"--gate-workers={workers}"]
    session = psutil.Popen(command, cwd=root, stdout=subprocess.DEVNULL)
    while not is_early and saved() == before and session.poll() is None:
        time.sleep(0.02)
    time.sleep(chance.uniform(0.1, 6 if is_early else pace))
    if session.poll() is not None:
        sys.exit("The campaign finished before its last kill: give it more --steps.")
    family = session.children(recursive=True)
    victims = chance.choice(["pytest", "pytest and its workers"])
    for process in [session] if victims == "pytest" else [*family, session]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    session.wait()
    _, survivors = psutil.wait_procs(family, timeout=10)
    assert all(it.status() == psutil.STATUS_ZOMBIE for it in survivors), survivors
    return victims


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, help="of each run (default: the controls' own)")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--most-workers", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    chance, finished, halfway = random.Random(args.seed), {}, 0
    with tempfile.TemporaryDirectory() as folder:
        calm, killed = (new_campaign(Path(folder, it), args.steps) for it in ("calm", "killed"))
        pace = timed(calm, *CONTROLS, "--gate-workers=1") / len(curves(calm))
        for number in range(1, args.kills + 1):
            workers = chance.randint(1, args.most_workers)
            victims = kill_once(killed, workers, chance, pace)
            finished = written(killed, "run.json") | finished
            saved = written(killed, "checkpoint.npz")
            halfway += any(path.with_name("run.json") not in finished for path in saved)
            print(f"{number}: killed {victims} ({workers}); {len(finished)} runs done", flush=True)
        timed(killed, *CONTROLS, f"--gate-workers={args.most_workers}")
        assert finished.items() <= written(killed, "run.json").items(), "a finished run changed"
        assert not list((killed / FOLDER).rglob("*.tmp")), "a draft was left"
        assert curves(killed) == curves(calm), "the curves differ"
        print(f"All {len(curves(calm))} curves are the same. {halfway} kills left a run halfway.")


if __name__ == "__main__":
    main()
