"""Reproduces levergate's own figures in docs/performance.md, one benchmark after another.

python benchmarks/all.py [SECTION ...]
"""

import argparse
import subprocess
import sys
from pathlib import Path

SECTIONS = {
    "gates": ["gates_speed.py"],
    "agent": ["agent_speed.py", "loop_share.py"],
    "runner": ["runner_speed.py workers --repeats 1", "runner_speed.py store"],
    "probes": ["probes_speed.py"],
    "statistics": ["compare_speed.py"],
    "logs": ["logs_speed.py --repeats 1"],
    "report": ["report_speed.py"],
    "paper": ["paper_tasks.py"],
    "learning": [
        "learning.py CartpoleSwingup --steps 32000 --seeds 10",
        "learning.py CartpoleSwingup CartpoleBalance ReacherEasy CheetahRun",
        "learning.py CartpoleSwingupSparse AcrobotSwingupSparse PendulumSwingup",
        "learning.py CartpoleSwingup --agent TokenTransformer --steps 20000 --first-seed 100",
        "learning.py PucksEasy --agent EntityGraph --first-seed 100",
        "learning.py PucksEasy --agent FlatControl --first-seed 100",
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"no section is called {unknown.pop()}")
    failed = []
    for command in (command for section in chosen for command in SECTIONS[section]):
        print(f"\n## {command}", flush=True)
        script, *arguments = command.split()
        if subprocess.call([sys.executable, Path(__file__).with_name(script), *arguments]):
            failed.append(command)
    sys.exit(f"Failed: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
