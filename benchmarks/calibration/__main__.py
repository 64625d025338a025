"""Run the calibration study. Exits 1 if the default method passes identical arms too often."""

import argparse
import sys
from pathlib import Path

from benchmarks.calibration import (
    curves,
    limits,
    one_task,
    savings,
    sequential,
    series,
    several_tasks,
)
from benchmarks.calibration.distributions import SYNTHETIC, real

SECTIONS = {
    "one-task": one_task.tables,
    "several-tasks": several_tasks.tables,
    "looks": sequential.tables,
    "savings": savings.tables,
    "curves": curves.tables,
    "series": series.tables,
    "limits": limits.tables,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies every trial count")
    parser.add_argument(
        "--halfcheetah", type=Path, metavar="DIR", help="holds {sac,td3}_hc_final_perfs.txt"
    )
    parser.add_argument("--write", type=Path, metavar="PAGE", help="update this page's tables")
    options = parser.parse_args()
    if options.effort < 0.01:
        parser.error("--effort must be at least 0.01")

    distributions = dict(SYNTHETIC)
    if options.halfcheetah is None:
        print("Leaving out real scores: no --halfcheetah folder.", file=sys.stderr)
    else:
        try:
            distributions |= real(options.halfcheetah)
        except OSError as error:
            parser.error(str(error))

    failures = []
    for section in options.only:
        for table in SECTIONS[section](distributions, options.effort):
            table.show(options.write)
            failures += table.failures
    for failure in failures:
        print(f"Above 2.5% by more than simulation error: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
