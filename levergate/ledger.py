"""reports/ledger.json and reports/index.html: a row for every experiment and profile run here."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from levergate import files
from levergate.errors import LevergateError
from levergate.report.html import render
from levergate.report.labels import is_finding
from levergate.stats import holm

FORMAT = 1
Row = dict[str, Any]


def update_ledger(
    root: Path, new: Sequence[Row], unreached: Sequence[Row], still_exists: Callable[[Row], bool]
) -> list[Row]:
    """Replace these rows, keep the others that still exist, and write both files.

    `unreached` are of experiments whose gates the session stopped before. Such a row replaces only
    one of another plan.
    """
    path = root / "reports" / "ledger.json"
    kept = [row for row in _read(path) if still_exists(row)]
    known = {(_key(row), row.get("plan")) for row in kept}
    changed = [row for row in unreached if (_key(row), row.get("plan")) not in known]
    rows = sorted({_key(row): row for row in (*kept, *changed, *new)}.values(), key=_key)
    _correct(rows)
    files.write_json(path, FORMAT, {"levers": rows})
    files.write_text(path.with_name("index.html"), render(rows))
    return rows


def _key(row: Row) -> tuple[str, str]:
    return row["name"], row["profile"]


def _read(path: Path) -> list[Row]:
    """The ledger is derived from the store and the evidence, so a damaged one is started anew."""
    try:
        rows = files.read_json(path, FORMAT, "")["levers"]
        return [row for row in rows if {"name", "profile", "verdict", "file"} <= set(row)]
    except (LevergateError, KeyError, TypeError):
        return []


def _correct(rows: Sequence[Row]) -> None:
    """Holm's correction over every finding. A lever with no interval counts as one tried."""
    tried = list(filter(is_finding, rows))
    for row, survives in zip(tried, holm([it.get("p_value", 1.0) for it in tried]), strict=True):
        row["survives_holm"] = survives if row["verdict"] == "win" else None
