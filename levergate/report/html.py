"""The report: one HTML file that needs no other."""

from collections.abc import Sequence

from markupsafe import escape

from levergate.report.labels import Record
from levergate.report.text import ledger_table


def render(rows: Sequence[Record], title: str = "Gate report") -> str:
    """The whole page for the ledger's `rows`."""
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<h1>{escape(title)}</h1><pre>{escape(ledger_table(rows))}</pre></html>"
    )
