"""The ledger as GitHub's Markdown."""

import re
from collections.abc import Sequence

from levergate.report.exports.tables import Table, tables
from levergate.report.labels import Record

# Besides markup, what would start a formula ($), an emoji (:), a mention (@, #) or a bare link.
_SPECIAL = re.compile(r"[\\`*_{}\[\]<>|~^&$@#!]|:(?! )|(?<=www)\.", re.IGNORECASE)


def render(rows: Sequence[Record], pending: Sequence[Record] = ()) -> str:
    return "\n".join(map(_table, tables(rows, pending)))


def _table(table: Table) -> str:
    numeric = table.numeric
    lines = [
        table.header,
        ["---:" if it else "---" for it in numeric],
        *(
            [cell if it else _escaped(cell) for cell, it in zip(row, numeric, strict=True)]
            for row in table.rows
        ),
    ]
    body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"### {table.title}\n\n{body}\n{_escaped(' '.join(table.notes))}\n"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)
