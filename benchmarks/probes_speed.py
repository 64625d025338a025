"""Time `levergate probe` on 512-dimensional latents, start-up, reading and nulls included.

    python benchmarks/probes_speed.py [--episodes 12 120]

Episodes have 1,000 steps. White noise gives the densest transition graphs, and the slowest nulls.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STEPS, DIMENSIONS, OBSERVED = 1000, 512, 24
CORRELATIONS = {"smooth": 0.98, "white noise": 0.0}


def write(path: Path, episodes: int, correlation: float, controls: bool) -> None:
    import numpy as np
    from scipy.signal import lfilter

    rng = np.random.default_rng(0)
    shocks = rng.standard_normal((episodes, STEPS, OBSERVED))
    state = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], shocks, axis=1)
    state = state.astype(np.float32)

    def encoded() -> np.ndarray:
        return np.tanh(state @ rng.standard_normal((OBSERVED, DIMENSIONS), np.float32) / 5)

    latent = encoded()
    arrays = {"latent": latent, "value": latent[..., :8].sum(axis=-1), "reward": state[..., 0]}
    if controls:
        untrained = encoded()
        arrays |= {
            "observation": state,
            "untrained_latent": untrained,
            "untrained_value": untrained[..., 0],
            "value_gradient": encoded(),
        }
    np.savez(path, **arrays)


def measure(path: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MiB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "levergate", "probe", str(path), "--json"]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("levergate probe failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, nargs="+", default=[12, 120])
    sizes = parser.parse_args().episodes
    print("| Latents | Kind | Controls | Wall s | CPU s | Peak MiB |")
    print("| --: | --- | --- | --: | --: | --: |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rollouts.npz"
        for episodes in sizes:
            for kind, correlation in CORRELATIONS.items():
                for controls in (False, True):
                    # A child inherits its parent's peak memory, so the arrays are made elsewhere.
                    writer = multiprocessing.Process(
                        target=write, args=(path, episodes, correlation, controls)
                    )
                    writer.start()
                    writer.join()
                    wall, cpu, memory = measure(path)
                    print(
                        f"| {episodes * STEPS:,} | {kind} | {'all' if controls else 'none'} "
                        f"| {wall:.1f} | {cpu:.1f} | {memory:.0f} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
