"""`levergate init`."""

import argparse
import shlex
from pathlib import Path
from typing import Any


def add_to(commands: Any) -> None:
    init = commands.add_parser(
        "init", help="start a campaign", description="Start a campaign of levers and gates."
    )
    init.set_defaults(run=_init)
    init.add_argument("directory", metavar="DIR", type=Path, help="where to write it")


def _init(args: argparse.Namespace) -> None:
    from levergate.scaffold import init_campaign

    for path in init_campaign(args.directory):
        print(f"wrote {path}")
    enter = "" if args.directory == Path() else f"cd {shlex.quote(str(args.directory))} && "
    print(f"\nNext: {enter}pytest gates/")
