"""The report: one HTML file that needs no other, and no script."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from levergate.report import effects, entries, formats, labels, probes, studies
from levergate.report.figures import curves, forest, probes_graph, profile, scores
from levergate.report.figures import probes as probe_charts
from levergate.report.labels import Record

_TEMPLATES = Path(__file__).with_name("templates")


def render(
    rows: Sequence[Record], title: str = "Gate report", withdrawn: Sequence[Record] = ()
) -> str:
    """The whole page for the ledger's `rows`. Write it as UTF-8."""
    return (
        _environment()
        .get_template("page.html.j2")
        .render(
            title=title,
            style=_style(),
            profiles=list(dict.fromkeys(row["profile"] for row in rows)),
            counts=labels.count_findings(rows),
            qualified=labels.count_findings(filter(labels.caveats, rows)),
            failed_controls=labels.failed_controls(rows),
            withdrawn=withdrawn,
            groups=entries.arrange(rows),
        )
    )


def render_probe(result: Record, title: str) -> str:
    """The page for one `Criterion.to_json()`."""
    page = _environment().get_template("probes_page.html.j2")
    return page.render(title=title, style=_style(), result=result)


def _style() -> Markup:
    return Markup((_TEMPLATES / "page.css").read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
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
        probes=probes,
        probe_charts=probe_charts,
        probe_graph=probes_graph,
        profile=profile,
        scores=scores,
        studies=studies,
        relative_effect=effects.relative_effect,
        stated_effect=effects.stated_effect,
        arms_in=entries.arms_in,
        side_by_side=entries.side_by_side,
    )
    return environment


def _printable(value: object) -> object:
    """Applied to everything that a template writes, before it is escaped."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return formats.printable(str(value)) if is_text else value
