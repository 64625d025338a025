"""The figures that a probe result has the data for."""

from typing import NamedTuple

from markupsafe import Markup

from levergate.report.figures import probes, probes_graph
from levergate.report.labels import Record


class Panel(NamedTuple):
    title: str
    chart: Markup
    key: str  # in words, for where the page's swatches are not


def panels(result: Record) -> dict[str, Panel]:
    data, found = result.get("figures") or {}, {}
    if "decoded" in data:
        found["decoded"] = Panel(
            "Decoded against true value",
            probes.decoded(data["decoded"]),
            "Circles: held-out states. Dotted: exact.",
        )
    if "null_gaps" in data:
        found["gap"] = Panel(
            "The gap against its null",
            probes.gap(result["c2a"], data["null_gaps"], result["thresholds"]),
            "Solid: the gap. Dotted: the pass mark. Bars: the null.",
        )
    if "graph" in data:
        found["graph"] = Panel(
            f"The {result['c2a']['graph']} graph",
            probes_graph.ring(data["graph"]),
            "Arcs: communities. Solid: edges within one. Dashed: edges between.",
        )
    if result["counts"]:
        found["counts"] = Panel(
            "R² against object count",
            probes.counts(result["counts"]),
            "Circles: the model. Squares: any flat control. Solid: frozen. Dotted: refitted.",
        )
    return found
