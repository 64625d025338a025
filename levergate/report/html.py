"""The report: one HTML file that needs no other. It can be read with scripts off."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from levergate.report import effects, entries, formats, labels, probes, sentences, studies, styles
from levergate.report.exports import figures, latex, markdown, spreadsheet
from levergate.report.figures import curves, forest, panels, profile, scores
from levergate.report.labels import Record

_MOST_DRAWN_AT_ONCE = 50


def render(
    rows: Sequence[Record],
    title: str = "Gate report",
    withdrawn: Sequence[Record] = (),
    pending: Sequence[Record] = (),
) -> str:
    """The whole page for the ledger's `rows`. Write it as UTF-8."""
    groups = entries.arrange(rows)
    script = (styles.TEMPLATES / "page.js").read_text(encoding="utf-8")
    return (
        _environment()
        .get_template("page.html.j2")
        .render(
            title=title,
            script=Markup(script),
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            profiles=list(dict.fromkeys(row["profile"] for row in rows)),
            counts=labels.count_findings(rows),
            qualified=labels.count_findings(filter(labels.caveats, rows)),
            failed_controls=labels.failed_controls(rows),
            withdrawn=withdrawn,
            pending=pending,
            now=datetime.now(UTC),
            groups=groups,
            defers=len(rows) > _MOST_DRAWN_AT_ONCE,
            downloads=_downloads(rows, pending, groups),
        )
    )


def render_probe(result: Record, title: str) -> str:
    """The page for one `Criterion.to_json()`."""
    return _environment().get_template("probes_page.html.j2").render(title=title, result=result)


def _downloads(
    rows: Sequence[Record], pending: Sequence[Record], groups: Sequence[entries.Group]
) -> Iterator[tuple[str, str, str]]:
    """The label, file name and address of each export that the page carries."""
    exports = [
        ("CSV", "ledger.csv", "text/csv", spreadsheet.render(rows, pending)),
        ("Markdown", "ledger.md", "text/markdown", markdown.render(rows, pending)),
        ("LaTeX", "ledger.tex", "application/x-tex", latex.render(rows, pending)),
    ]
    if groups and any(entry.gains for entry in groups[0].entries):
        exports.append(("SVG", "forest.svg", "image/svg+xml", figures.forest_plot(groups[0])))
    for label, name, kind, text in exports:
        yield label, name, f"data:{kind};charset=utf-8,{quote(text, safe=' /:;,=+()[]{}')}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(styles.TEMPLATES),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # folding constants costs more than it saves in a single rendering
    )
    environment.globals.update(
        formats=formats,
        labels=labels,
        curves=curves,
        forest=forest,
        panels=panels.panels,
        probes=probes,
        profile=profile,
        scores=scores,
        sentences=sentences,
        studies=studies,
        style=styles.page_style,
        relative_effect=effects.relative_effect,
        stated_effect=effects.stated_effect,
        quantities_in=entries.quantities_in,
    )
    return environment


def _printable(value: object) -> object:
    """Applied to everything that a template writes, before it is escaped."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return formats.printable(str(value)) if is_text else value
