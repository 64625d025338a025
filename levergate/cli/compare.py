"""`levergate compare`."""

import argparse
import json
import shlex
from pathlib import Path
from typing import Any

from levergate.cli import compare_options as options
from levergate.errors import LevergateError


def add_to(commands: Any) -> None:
    compare = commands.add_parser(
        "compare",
        help="judge finished runs from their logs",
        usage="%(prog)s BASELINE CANDIDATE [options]",
        description="Judge finished runs from their logs. Exits 0 on any verdict, 2 on bad input.",
        epilog="example: levergate compare 'runs/{task}/vanilla' 'runs/{task}/ours'",
        allow_abbrev=False,
    )
    compare.set_defaults(run=_compare)
    for arm in options.ARMS:
        compare.add_argument(
            arm, metavar=arm.upper(), help="a file, a folder, or a pattern with {task}, {seed} or *"
        )
    options.add_reading_flags(compare)
    options.add_judging_flags(compare)
    group = compare.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print JSON instead of tables")
    group.add_argument("--html", metavar="FILE", type=Path, help="also write the report page")


def _compare(args: argparse.Namespace) -> None:
    from levergate.logs import UNMATCHED, load_arms
    from levergate.report.rows import evidence_fields
    from levergate.report.text import logs_summary
    from levergate.stats import compare_curves

    margin = options.margin_of(args)
    arms = {arm: options.logs_of(args, arm) for arm in options.ARMS}
    tasks = list(dict.fromkeys(args.task)) if args.task else None
    loaded = load_arms(*arms.values(), root=Path(), tasks=tasks)
    comparisons = compare_curves(
        loaded.baseline,
        loaded.candidate,
        budgets=loaded.budgets,
        margin=margin,
        method=args.method,
        ranges=options.ranges_of(args, loaded) or None,
    )
    evidence = evidence_fields(comparisons, loaded.baseline, loaded.candidate)
    labels = {
        arm: " ".join([logs.pattern, *(f"{name}={value}" for name, value in logs.where.items())])
        for arm, logs in arms.items()
    }
    row = {
        "name": Path(args.candidate).name or args.candidate,
        "profile": "logs",
        "passed": evidence["verdict"] == "win",
        "post_hoc": True,
        "recorded": False,
        "arms": labels,
        "budgets": loaded.budgets,
        "notes": [*loaded.notes, UNMATCHED],
        **evidence,
    }
    if args.html:
        _write_page(args.html, row | {"command": shlex.join(["levergate", *args.words])})
    if args.json:
        del row["curves"]
        print(json.dumps(row, indent=2, allow_nan=False))
    else:
        print(logs_summary(row))


def _write_page(path: Path, row: dict[str, Any]) -> None:
    from levergate.files import write_text
    from levergate.logs.formats import LOG_KINDS, kind
    from levergate.report.html import render

    if kind(path) in LOG_KINDS and path.exists():
        raise LevergateError(f"--html {path} would overwrite what may be a log. Name a .html file.")
    page = render([row], title=f"{row['arms']['candidate']} against {row['arms']['baseline']}")
    try:
        write_text(path, page)
    except LevergateError as error:
        raise LevergateError(f"--html {error}.") from None
