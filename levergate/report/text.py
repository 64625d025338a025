"""Plain-text tables, for the terminal and for pytest's failure messages."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Container, Sequence

from levergate.report import formats, labels, sentences, studies
from levergate.report.effects import gains, stated_effect
from levergate.report.labels import Record

WIDTH = 100
_GAP = "  "
_TASKS_SHOWN_BY_SEED = 5


def ledger_table(rows: Sequence[Record]) -> str:
    """One line a lever, with its caveats beneath it; the controls follow, set apart."""
    if not rows:
        return "The ledger is empty."
    profiles = Counter(row["profile"] for row in rows)
    usual_profile = profiles.most_common(1)[0][0]
    studied = [row for row in rows if row.get("study")]
    compared = [row for row in rows if not row.get("study")]
    out = _study_lines(studied, usual_profile) if studied else []
    out += _lever_lines(compared, usual_profile) if compared else []

    counts = labels.count_findings(rows)
    findings = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    out += _wrap(f"Findings: {findings or 'none'}.")
    out += _wrap(f"Profile: {usual_profile}{', except where marked' * (len(profiles) > 1)}.")
    if failed := labels.failed_controls(rows):
        out += _wrap(", ".join(failed), "CONTROLS NOT PASSED: ")
    for caveat in dict.fromkeys(caveat for row in rows for caveat in labels.caveats(row)):
        out += _wrap(caveat.meaning, f"{caveat.label.upper()}: ")
    return "\n".join(out)


def _study_lines(rows: Sequence[Record], usual_profile: str) -> list[str]:
    def cells(row: Record) -> list[str]:
        figures = dict(zip(studies.HEADINGS, studies.figures(studies.results(row)), strict=True))
        stated = [formats.one_line(row["name"]), row["verdict"].upper()]
        stated += [labels.gates_outcome(row) or formats.ABSENT, str(row["seeds"])]
        return stated + [figures[name] for name in shown]

    shown = ["R²", "untrained R²", "margin", "alignment"]
    header = ["study", "verdict", "predictions", "seeds", *shown]
    heading, rule, *lines = _table(header, list(map(cells, rows)), right=set(range(3, 8)))
    out = [heading, rule]
    for row, line in zip(rows, lines, strict=True):
        out.append(line)
        for remark in _ledger_remarks(row, usual_profile):
            out += _wrap(remark, "    ")
    return [*out, rule]


def _lever_lines(rows: Sequence[Record], usual_profile: str) -> list[str]:
    header = ["lever", "verdict", "gates", "seeds", "peak gain", "final gain"]
    ordered = sorted(rows, key=lambda row: bool(row.get("control")))
    levers = sum(not row.get("control") for row in rows)
    heading, rule, *lines = _table(header, [_ledger_cells(row) for row in ordered], right={3})

    out = [heading, rule]
    for index, (row, line) in enumerate(zip(ordered, lines, strict=True)):
        if index == levers:
            out.append("controls (checks on the harness, not findings)")
        out.append(line)
        for remark in _ledger_remarks(row, usual_profile):
            out += _wrap(remark, "    ")
    return [*out, rule]


def logs_summary(row: Record) -> str:
    """What `levergate compare` prints: the arms, the tables, the reader's notes, the verdict."""
    by_seed = len(row["budgets"]) <= _TASKS_SHOWN_BY_SEED
    peak, final = (
        [result["scores"] for result in row[measure]["tasks"].values()]
        for measure in labels.GATED_MEASURES
    )
    measures = ("final",) if peak == final else labels.GATED_MEASURES
    qualifiers = ", ".join(caveat.label for caveat in labels.caveats(row))
    blocks = [
        [f"{arm:<9}  {formats.one_line(label)}" for arm, label in row["arms"].items()],
        *([comparison_table(measure, row[measure], by_seed)] for measure in measures),
        [line for note in row["notes"] for line in _wrap(note, "note: ")],
        _wrap(row["reason"], f"{row['verdict'].upper()} ({qualifiers}): "),
    ]
    return "\n\n".join(map("\n".join, blocks))


def comparison_table(measure: str, comparison_json: Record, seeds: bool = True) -> str:
    """Means, interval, margin and verdict of each task; with `seeds`, every seed's score too."""
    tasks: Record = comparison_json["tasks"]
    overall = comparison_json["overall"]
    header = ["task", "seeds", "baseline", "candidate", "difference"]
    header += [f"{formats.level(comparison_json['alpha'])} interval", "margin", "verdict"]
    cells = [row for task, result in tasks.items() for row in _task_rows(task, result)]
    if len(tasks) > 1:
        cells.append(_result_cells("overall", overall))
    heading, rule, *lines = _table(header, cells, right={1, 2, 3, 4, 5, 6})
    if len(tasks) > 1:
        lines.insert(-1, rule)

    out = [f"{formats.one_line(measure)}: {overall['verdict'].upper()}"]
    if needed := overall["seeds_needed"]:
        out[0] += f" (about {needed:,} seeds for each arm and task would settle it)"
    if labels.is_uncalibrated(comparison_json):
        out += _wrap(labels.UNCALIBRATED.meaning, f"{labels.UNCALIBRATED.label.upper()}: ")
    out += [heading, rule, *lines]
    for note in labels.comparison_notes(comparison_json):
        out += _wrap(note, "note: ")
    if seeds:
        out.append("")
        for task, result in tasks.items():
            out += _seed_lines(task, result)
    return "\n".join(out)


def _ledger_cells(row: Record) -> list[str]:
    found = gains(row)
    stated = [found[it].text if it in found else formats.ABSENT for it in labels.GATED_MEASURES]
    outcome = labels.gates_outcome(row) or formats.ABSENT
    return [row["name"], row["verdict"].upper(), outcome, str(row["seeds"]), *stated]


def _ledger_remarks(row: Record, usual_profile: str) -> list[str]:
    marks = [f"[{caveat.label.upper()}]" for caveat in labels.caveats(row)]
    if row["profile"] not in (usual_profile, "debug"):
        marks.append(f"{row['profile']} profile")
    remarks = [" ".join(marks)] if marks else []
    margins = {measure: effect.margin_text for measure, effect in gains(row).items()}
    if set(margins.values()) - {labels.USUAL_MARGIN}:
        remarks.append("margin " + ", ".join(f"{each} on {name}" for name, each in margins.items()))
    if harmed := labels.harmed_tasks(row):
        remarks.append(f"harms {', '.join(harmed)}")
    if row["verdict"] in (*labels.UNJUDGED, "split"):
        remarks.append(labels.short_reason(row))
    if criterion := row.get("criterion"):
        remarks.append(f"criterion predicted {sentences.prediction(criterion)}")
    return remarks


def _task_rows(task: str, result: Record) -> list[list[str]]:
    rows = [_result_cells(task, result)]
    if maxima := result.get("plain_maximum"):
        means = [formats.score(maxima[arm]) for arm in labels.ARMS]
        difference = formats.signed(maxima["candidate"] - maxima["baseline"])
        rows.append(["(plain maximum)", "", *means, difference, "", "", ""])
    return rows


def _result_cells(name: str, result: Record) -> list[str]:
    effect = stated_effect(result)
    # Returns of different tasks are in different units, so their means are left out.
    means = ["" if effect.relative else formats.score(result[arm]) for arm in labels.ARMS]
    return [
        name,
        "" if effect.relative else labels.seed_counts(result),
        *means,
        effect.difference_text,
        effect.interval_text,
        effect.margin_text,
        effect.verdict.upper(),
    ]


def _seed_lines(task: str, result: Record) -> list[str]:
    scores = {arm: [formats.score(each) for each in result["scores"][arm]] for arm in labels.ARMS}
    width = max((len(each) for written in scores.values() for each in written), default=0)
    per_line = max(1, (WIDTH - 12) // (width + len(_GAP)))
    lines = [f"{formats.one_line(task)}, by seed"]
    for arm, written in scores.items():
        for start in range(0, len(written), per_line):
            cells = _GAP.join(each.rjust(width) for each in written[start : start + per_line])
            lines.append(f"  {'' if start else arm:<9}  {cells}")
        if diverged := result.get("diverged", {}).get(arm):
            lines += _wrap(", ".join(map(str, diverged)), " " * 13 + "diverged: seed ")
    return lines


def _table(header: list[str], cells: list[list[str]], right: Container[int]) -> list[str]:
    """A heading, a rule, and one entry a row. A name too long for `WIDTH` gets its own line."""
    table = [[formats.one_line(cell) for cell in row] for row in (header, *cells)]
    widths = [max(map(_columns, column)) for column in zip(*table, strict=True)]
    room = WIDTH - sum(widths[1:]) - len(_GAP) * (len(widths) - 1)
    fitting = [_columns(row[0]) for row in table if _columns(row[0]) <= room]
    widths[0] = max([len(header[0]), *fitting])

    lines = []
    for name, *rest in table:
        overflows = _columns(name) > widths[0]
        padded = []
        for index, cell in enumerate(["" if overflows else name, *rest]):
            padding = " " * (widths[index] - _columns(cell))
            padded.append(padding + cell if index in right else cell + padding)
        lines.append((f"{name}\n" if overflows else "") + _GAP.join(padded).rstrip())
    lines.insert(1, "-" * (sum(widths) + len(_GAP) * (len(widths) - 1)))
    return lines


def _columns(text: str) -> int:
    """The terminal columns that `text` takes: two for a wide character, none for an accent."""
    return sum(
        0 if unicodedata.combining(each) else 2 if unicodedata.east_asian_width(each) in "WF" else 1
        for each in text
    )


def _wrap(text: str, lead: str = "") -> list[str]:
    return textwrap.wrap(
        formats.one_line(text),
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
