"""Time and peak memory of `levergate compare` from the shell, on each format at two sizes.

    python benchmarks/logs_speed.py [--rows 100000] [--repeats 3] [--atari FOLDER]

FOLDER holds atari100k-dreamerv3.json.gz and atari100k-ppo_fixhp.json.gz, from the `scores` folder
of danijar/dreamerv3. Event files need tensorboardX, which the `dev` extra has.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from pathlib import Path

SEEDS = 5
Runs = list[list[tuple[int, float]]]  # [seed][evaluation] of (step, score)


def csv_files(folder: Path, runs: Runs) -> None:
    for seed, run in enumerate(runs):
        rows = "".join(f"{step},{score}\n" for step, score in run)
        (folder / f"seed_{seed}.csv").write_text("step,reward\n" + rows)


def spreadsheet(folder: Path, runs: Runs) -> None:
    rows = "".join(f"{x};{y};{seed}\n" for seed, run in enumerate(runs) for x, y in run)
    (folder / "runs.csv").write_text("step;reward;seed\n" + rows.replace(".", ","))


def json_lines(folder: Path, runs: Runs) -> None:
    for seed, run in enumerate(runs):
        rows = "".join(json.dumps({"step": x, "episode/score": y}) + "\n" for x, y in run)
        (folder / f"seed_{seed}.jsonl").write_text(rows)


def tasks_of(runs: Runs, length: int) -> Iterator[tuple[int, Runs]]:
    """The same rows as more tasks instead of longer curves."""
    for task, start in enumerate(range(0, len(runs[0]), length)):
        offset = runs[0][start][0] - runs[0][0][0]
        yield task, [[(x - offset, y) for x, y in run[start : start + length]] for run in runs]


def dreamer_scores(folder: Path, runs: Runs) -> None:
    entries = [
        {"task": f"game{task}", "seed": seed, "xs": [x for x, _ in run], "ys": [y for _, y in run]}
        for task, short in tasks_of(runs, 200)
        for seed, run in enumerate(short)
    ]
    (folder / "scores.json.gz").write_bytes(gzip.compress(json.dumps(entries).encode(), 1))


def many_files(folder: Path, runs: Runs) -> None:
    for task, short in tasks_of(runs, 200):
        (folder / f"game{task}").mkdir()
        csv_files(folder / f"game{task}", short)


def evaluations(folder: Path, runs: Runs) -> None:
    import numpy as np

    for seed, run in enumerate(runs):
        steps, scores = np.array(run[: len(run) // 10 * 10]).T
        np.savez(folder / f"seed_{seed}.npz", timesteps=steps[::10], results=scores.reshape(-1, 10))


def monitors(folder: Path, runs: Runs) -> None:
    for seed, run in enumerate(runs):
        rows = "".join(f"{score},100,{step / 1000}\n" for step, score in run)
        (folder / f"seed_{seed}.monitor.csv").write_text('#{"t_start": 0}\nr,l,t\n' + rows)


def events(folder: Path, runs: Runs) -> None:
    from tensorboardX.event_file_writer import EventsWriter
    from tensorboardX.proto.event_pb2 import Event

    for seed, run in enumerate(runs):
        (folder / f"seed_{seed}").mkdir()
        writer = EventsWriter(str(folder / f"seed_{seed}" / "events"))
        for step, score in run:
            value = {"tag": "eval/return", "simple_value": score}
            writer.write_event(Event(step=step, summary={"value": [value]}))
        writer.close()


def wandb_export(folder: Path, runs: Runs) -> None:
    ends = ("", "__MIN", "__MAX")
    rows = [["Step", *(f"run-{seed} - eval/return{end}" for seed in range(SEEDS) for end in ends)]]
    for points in zip(*runs, strict=True):
        rows.append([str(points[0][0]), *(str(score) for _, score in points for _ in ends)])
    (folder / "export.csv").write_text("".join('"' + '","'.join(row) + '"\n' for row in rows))


FORMATS: dict[str, Callable[[Path, Runs], None]] = {
    "CSV": csv_files,
    "CSV, more files": many_files,
    "CSV, decimal commas": spreadsheet,
    "JSON Lines": json_lines,
    "DreamerV3, more tasks": dreamer_scores,
    "evaluations.npz": evaluations,
    "monitor.csv": monitors,
    "TensorBoard": events,
    "W&B export": wandb_export,
}


def write_arms(name: str, arms: list[Path], rows: int) -> None:
    import numpy as np

    for index, arm in enumerate(arms):
        arm.mkdir()
        length = rows // (len(arms) * SEEDS)
        scores = np.random.default_rng(index).normal(500, 50, (SEEDS, length)).round(2).tolist()
        FORMATS[name](arm, [[(100 * i, y) for i, y in enumerate(run, 1)] for run in scores])


def measure(arguments: list[str], repeats: int) -> tuple[float, float]:
    """The least wall time in seconds, and peak memory in MiB."""
    results = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, "-m", "levergate", *arguments]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"levergate {' '.join(arguments)} failed")
        memory = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        results.append((time.perf_counter() - start, memory))
    return min(results)


def measure_format(name: str, rows: int, repeats: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        arms = [Path(scratch, arm) for arm in ("baseline", "candidate")]
        # A child's peak memory starts from its parent's, so this process must stay small.
        writer = get_context("spawn").Process(target=write_arms, args=(name, arms, rows))
        writer.start()
        writer.join()
        return measure(["compare", *map(str, arms)], repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000, help="scores in the small input")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--atari", type=Path, metavar="FOLDER")
    parser.add_argument("--format", choices=FORMATS, action="append", help="only this format")
    args = parser.parse_args()

    print("--help: {:.2f} s, {:.0f} MiB".format(*measure(["--help"], args.repeats)))
    if args.atari:
        files = [args.atari / f"atari100k-{agent}.json.gz" for agent in ("ppo_fixhp", "dreamerv3")]
        result = measure(["compare", *map(str, files)], args.repeats)
        print("Atari 100k: {:.2f} s, {:.0f} MiB".format(*result))
    print(f"\n| Format | {args.rows:,} scores | {10 * args.rows:,} scores | Time | Memory |")
    print("|---|---|---|---|---|")
    for name in args.format or FORMATS:
        small, large = (measure_format(name, n * args.rows, args.repeats) for n in (1, 10))
        sizes = " | ".join("{:.2f} s, {:.0f} MiB".format(*each) for each in (small, large))
        growth = " | ".join(
            f"{big / little:.1f}×" for big, little in zip(large, small, strict=True)
        )
        print(f"| {name} | {sizes} | {growth} |", flush=True)


if __name__ == "__main__":
    main()
