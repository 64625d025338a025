"""Probe results of several seeds, as the tables that the page and the terminal share."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from levergate.report import formats
from levergate.report.labels import Record

_FIGURES = {
    "R²": "c1.r2",
    "untrained R²": "c1.untrained.value.r2",
    "return R²": "c1.monte_carlo.r2",
    "gap": "c2a.gap",
    "margin": "c2a.margin",
    "untrained margin": "c2a.untrained.margin",
    "alignment": "c2b.alignment",
}
HEADINGS = tuple(_FIGURES)


def groups(row: Record) -> Iterator[tuple[str, Sequence[Record]]]:
    """The results of each task and arm, under a label."""
    for task, arms in (row.get("probes") or {}).items():
        for arm, results in arms.items():
            yield task if row.get("study") else f"{task}, {arm}", results


def results(row: Record) -> list[Record]:
    return [result for _, each in groups(row) for result in each]


def illustrated(row: Record) -> Iterator[tuple[str, Sequence[Record]]]:
    """The groups to show in full. Those behind a prediction are the same for many levers."""
    for label, each in groups(row):
        if not (row.get("criterion") and label.endswith(", baseline")):
            yield label, each


def figures(results: Sequence[Record]) -> list[str]:
    """Means over these results, in the order of `HEADINGS`."""
    cells = []
    for path in _FIGURES.values():
        values = [value for result in results if (value := _at(result, path)) is not None]
        cells.append(f"{fmean(values):z.3f}" if 0 < len(values) == len(results) else formats.ABSENT)
    return cells


def _at(result: Record, path: str) -> float | None:
    *parents, last = path.split(".")
    for name in parents:
        result = result.get(name) or {}
    return result.get(last)
