"""`levergate probe`."""

import argparse
import json
from pathlib import Path
from typing import Any

from levergate.errors import LevergateError, short_path


def add_to(commands: Any) -> None:
    probe = commands.add_parser(
        "probe",
        help="ask whether an abstraction objective can help a trained model",
        description="Run the redundancy criterion. Exits 0 on any verdict, 2 on bad input.",
        epilog="An .npz needs latent[episode, step, dim], value[episode, step] and "
        "reward[episode, step], for 12 episodes or more (32 if under 500 steps).",
        allow_abbrev=False,
    )
    probe.set_defaults(run=_probe)
    probe.add_argument(
        "path",
        metavar="PATH",
        type=Path,
        help="an .npz of rollouts, a checkpoint or a run's folder",
    )
    probe.add_argument("--json", action="store_true", help="print JSON instead of tables")
    probe.add_argument("--html", metavar="FILE", type=Path, help="also write a page with figures")


def _probe(args: argparse.Namespace) -> None:
    from levergate.probes import probe
    from levergate.probes.checkpoints import rollouts_at

    if args.html and args.html.exists() and args.html.suffix.lower() not in (".html", ".htm"):
        raise LevergateError(f"--html {args.html} would overwrite a file that is not a page.")
    rollouts = rollouts_at(args.path)
    try:
        criterion = probe(rollouts)
    except LevergateError as error:
        raise LevergateError(f"{short_path(args.path)}: {error}") from None
    if args.html:
        from levergate.files import write_text
        from levergate.report.html import render_probe

        write_text(args.html, render_probe(criterion.to_json(), title=short_path(args.path)))
    if args.json:
        print(json.dumps(criterion.to_json(figures=False), indent=2, allow_nan=False))
    else:
        from levergate.report.probes import summary

        print(summary(criterion.to_json(figures=False)))
