"""Times `pytest gates/` in a fresh clone of this repository: cold, then again, then a new lever.

python benchmarks/gates_speed.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "levergate" / "starter" / "levers" / "smooth_latent.py.template"


def measure(label: str, clone: Path, *arguments: str) -> None:
    """Wall time, and the most memory that pytest and its workers held at once."""
    variables = os.environ | {
        "XDG_CACHE_HOME": str(clone.parent / "cache"),
        "PYTHONPATH": str(clone),
    }
    command = [sys.executable, "-m", "pytest", "gates/", *arguments]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, cwd=clone, env=variables, stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            status = process.wait(timeout=0.2)
            break
    seconds = time.perf_counter() - started
    print(f"| {label} | {seconds:.1f} s | {peak / 2**30:.1f} GiB | exit {status} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "clone")
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        measure("Cold caches", clone)
        for _ in range(3):
            measure("Again", clone)
        measure("--collect-only", clone, "--collect-only")
        measure("The recorded experiments alone", clone, "-k", "not controls")
        measure("--gate-plan at paper", clone, "--gate-plan", "--gate-profile=paper")

        plugin = shutil.copy(EXAMPLE, clone / "levers" / "smooth_latent.py")
        debug = "-k", "smooth_latent", "--gate-profile=debug"
        measure("A new lever at debug, cold", clone, *debug)
        for label, old, new in (
            ("coefficient", "0.1", "0.25"),
            ("formula", "step**2", "abs(step)"),
        ):
            plugin.write_text(plugin.read_text().replace(old, new))
            measure(f"Its {label} edited", clone, *debug)


if __name__ == "__main__":
    main()
