"""The ledger as CSV: a line for each row, with its numbers unrounded."""

import csv
import io
import re
from collections.abc import Sequence

from levergate.report import formats, labels, sentences
from levergate.report.entries import Entry, arrange
from levergate.report.labels import Record

_CRITERION = ("verdict", "prediction", "outcome")
_EFFECT = ("difference", "low", "high", "margin", "relative", "verdict")
_HEADER = [
    *("name", "profile", "group", "verdict", "gates", "caveats", "recorded", "seeds"),
    *(f"{measure}_{it}" for measure in labels.GATED_MEASURES for it in (*_EFFECT, "alpha")),
    *("p_value", "survives_holm", "power_gain"),
    *(f"criterion_{it}" for it in _CRITERION),
    *("sentence", "hypothesis", "evidence", "command"),
]
# Where the comma is the decimal mark, a spreadsheet also starts a cell after each semicolon.
_BEFORE_A_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[-+=@－＋＝＠])')


def render(rows: Sequence[Record], pending: Sequence[Record] = ()) -> str:
    lines = [
        _line(entry) | {"group": group.anchor} for group in arrange(rows) for entry in group.entries
    ]
    lines += [{"name": it["name"], "profile": it["profile"], "group": "pending"} for it in pending]
    out = io.StringIO()
    writer = csv.DictWriter(out, _HEADER, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _inert(value) for name, value in line.items()} for line in lines)
    return out.getvalue()


def _line(entry: Entry) -> dict[str, object]:
    row, criterion = entry.row, entry.row.get("criterion") or {}
    line = {name: row.get(name) for name in _HEADER}
    for measure, effect in entry.gains.items():
        line |= {f"{measure}_{it}": getattr(effect, it) for it in _EFFECT}
        line[f"{measure}_alpha"] = row[measure]["alpha"]
    return line | {
        "gates": entry.gates,
        "caveats": "; ".join(entry.warnings),
        "power_gain": (row.get("power") or {}).get("gain"),
        **{f"criterion_{it}": criterion.get(it) for it in _CRITERION},
        "sentence": sentences.verdict(row),
    }


def _inert(value: object) -> object:
    """An apostrophe makes a spreadsheet take what follows as text."""
    return _BEFORE_A_FORMULA.sub("'", formats.one_line(value)) if isinstance(value, str) else value
