"""`levergate export`."""

import argparse
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from levergate.errors import LevergateError, short_path

_SUFFIXES = {"csv": (".csv",), "markdown": (".md", ".markdown"), "latex": (".tex",), "svg": ()}


def add_to(commands: Any) -> None:
    export = commands.add_parser(
        "export",
        help="write the ledger as a table, or its figures as SVG",
        description="Write the ledger as a table, or its figures as SVG. It judges nothing anew.",
        epilog="example: levergate export latex --out ledger.tex",
        allow_abbrev=False,
    )
    export.set_defaults(run=_export)
    export.add_argument("format", choices=_SUFFIXES, metavar="FORMAT", help=", ".join(_SUFFIXES))
    export.add_argument(
        "--out",
        metavar="PATH",
        type=Path,
        help="the file, in place of standard output; for svg, the folder, which is required",
    )
    export.add_argument(
        "--ledger",
        metavar="FILE",
        type=Path,
        default=Path("reports", "ledger.json"),
        help="default: %(default)s",
    )
    export.add_argument(
        "--name",
        metavar="PATTERN",
        action="append",
        help="only rows of this name; * matches any text; repeatable",
    )
    export.add_argument("--profile", metavar="NAME", help="only rows of this profile")


def _export(args: argparse.Namespace) -> None:
    from levergate import files
    from levergate.ledger import REMEDY

    _check_out(args.out, args.format)
    try:
        outputs = _outputs(args)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise files.damaged(args.ledger, error, REMEDY) from error
    for name, text in outputs.items():
        if args.out:
            files.write_text(args.out / name, text)
        else:
            print(text, end="")
    if args.format == "svg":
        print(f"wrote {len(outputs)} figures under {short_path(args.out)}")


def _check_out(out: Path | None, kind: str) -> None:
    if kind == "svg":
        if out is None:
            raise LevergateError("svg writes a file for each figure. Name a folder with --out.")
    elif out and out.exists() and out.suffix.lower() not in _SUFFIXES[kind]:
        raise LevergateError(f"--out {out} exists, and is not a {_SUFFIXES[kind][0]} file.")


def _outputs(args: argparse.Namespace) -> dict[str, str]:
    """Texts by their path under --out."""
    from levergate.ledger import read_ledger
    from levergate.report.exports import figures, latex, markdown, spreadsheet

    ledger = read_ledger(args.ledger)
    rows, pending = (
        [row for row in each if _is_wanted(row, args)] for each in (ledger.rows, ledger.pending)
    )
    if not rows and not pending:
        known = ", ".join(f"{row['name']} ({row['profile']})" for row in ledger.rows)
        raise LevergateError(f"No row to export. {short_path(args.ledger)} has {known or 'none'}.")
    if args.format == "svg":
        return dict(figures.files(rows))
    table = {"csv": spreadsheet, "markdown": markdown, "latex": latex}[args.format]
    return {"": table.render(rows, pending)}


def _is_wanted(row: dict[str, Any], args: argparse.Namespace) -> bool:
    named = any(row["name"] == it or fnmatchcase(row["name"], it) for it in args.name or ["*"])
    return named and args.profile in (None, row["profile"])
