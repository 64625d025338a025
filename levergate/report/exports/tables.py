"""The tables that Markdown and LaTeX share, as plain text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from levergate.report import formats, labels, sentences, studies
from levergate.report.entries import Entry, Group, arrange
from levergate.report.labels import Record

_NAMED = ("Name", "Verdict", "Profile", "Gates", "Predictions", "Criterion", "Caveats")


@dataclass(frozen=True)
class Table:
    title: str
    notes: Sequence[str]
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds only figures, and so none of a user's words."""
        return [heading not in _NAMED for heading in self.header]


def tables(rows: Sequence[Record], pending: Sequence[Record] = ()) -> Iterator[Table]:
    """One for each group of the page, less any column that is empty."""
    for group in arrange(rows):
        lines = [_cells(entry, group) for entry in group.entries]
        header = [name for name in lines[0] if any(line[name] != formats.ABSENT for line in lines)]
        cells = [[formats.one_line(line[name]) for name in header] for line in lines]
        yield Table(group.title, _notes(group), header, cells)
    if pending:
        cells = [[formats.one_line(it[key]) for key in ("name", "profile")] for it in pending]
        yield Table("Still to come", [labels.PENDING], ["Name", "Profile"], cells)


def _cells(entry: Entry, group: Group) -> dict[str, str]:
    row, is_study = entry.row, entry.row.get("study")
    cells = {
        "Name": row["name"],
        "Profile": row["profile"] if group.names_profiles() else "",
        "Verdict": row["verdict"],
        "Predictions" if is_study else "Gates": entry.gates,
        "Seeds": str(row["seeds"]),
    }
    if is_study:
        cells |= zip(studies.HEADINGS, studies.figures(studies.results(row)), strict=True)
    else:
        for measure in labels.GATED_MEASURES:
            gain = entry.gains.get(measure)
            cells[f"{measure.capitalize()} gain"] = gain.text if gain else ""
        cells["Margin"] = "" if group.margin else entry.margin
        cells["Criterion"] = row.get("criterion") and sentences.prediction(row["criterion"])
    cells["Caveats"] = "; ".join(entry.warnings)
    return {name: cell or formats.ABSENT for name, cell in cells.items()}


def _notes(group: Group) -> list[str]:
    notes = [group.remark] if group.remark else []
    if not group.names_profiles():
        notes.append(f"Profile: {formats.one_line(group.entries[0].row['profile'])}.")
    levels = {
        formats.level(entry.comparisons[measure]["alpha"])
        for entry in group.entries
        for measure in entry.gains
    }
    if levels:
        look = ", as set by the look at which each stopped" * (len(levels) > 1)
        notes.append(
            f"{labels.GAIN} Intervals are at {' or '.join(sorted(levels))}{look}. "
            "Seeds are for each arm and task."
        )
    if group.margin:
        peak, _, final = group.margin.partition(" and ")
        margin = f"{peak} on peak and {final} on final" if final else peak
        notes.append(f"The margin is {margin}.")
    if any(entry.row.get("criterion") for entry in group.entries):
        notes.append(f"Criterion: {labels.PREDICTION}")
    caveats = dict.fromkeys(it for entry in group.entries for it in entry.caveats)
    return notes + [f"{it.label}: {it.meaning}" for it in caveats if it.meaning != group.remark]
