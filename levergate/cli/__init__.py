"""The `levergate` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from levergate.cli import compare, export, init, probe, store
from levergate.errors import LevergateError

BAD_INPUT = 2


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 on any verdict and 2 on bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        words = sys.argv[1:] if argv is None else argv
        args = _parser().parse_args(words, argparse.Namespace(words=words))
        args.run(args)
        sys.stdout.flush()
    except LevergateError as error:
        from levergate.report.formats import printable

        print(f"levergate: {printable(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would fail again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LevergateError(f"{message}. See `{self.prog} --help`.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print(f"levergate {version('levergate')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="levergate", description="Does this idea really work?")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (compare, probe, export, init, store):
        command.add_to(commands)
    return parser
