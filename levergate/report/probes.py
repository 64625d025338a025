"""A probe result, from its JSON, as tables that the page and the terminal share."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from levergate.report import formats
from levergate.report.labels import Record
from levergate.report.text import WIDTH

FLAGS = {
    "borderline": "The interval of R² includes the threshold, so other episodes may decide "
    "otherwise.",
    "critic only": "The latent gives little of the return that was really earned.",
    "uninformative": "A control gives the value about as well as the trained latent does.",
}
_OUTCOMES = {True: "passed", False: "failed", None: "inconclusive"}
_NOT_GIVEN = "absent"


@dataclass(frozen=True)
class Section:
    """One probe. Each row starts with its label, and `remarks` follow the table."""

    title: str
    outcome: str
    reason: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    remarks: Sequence[str] = ()


def sections(result: Record) -> list[Section]:
    found = [_decodability(result["c1"]), _structure(result["c2a"]), _alignment(result)]
    return found + ([_transfer(result["counts"])] if result["counts"] else [])


def scope(result: Record) -> str:
    return (
        f"{result['latent_class']} latent of {formats.counted(result['dimensions'], 'dimension')}, "
        f"{formats.counted(result['episodes'], 'episode')}, "
        f"{formats.counted(result['states'], 'state')}, discount {result['discount']:.4g}"
    )


def summary(result: Record) -> str:
    """What `levergate probe` prints."""
    blocks = [[scope(result)]]
    for section in sections(result):
        lines = [f"{section.title}: {section.outcome.upper()}", _filled(section.reason, "  ")]
        if section.rows:
            table = [section.header, *section.rows]
            widths = [max(map(len, column)) for column in zip(*table, strict=True)]
            lines += [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in table]
        blocks.append(lines + [_filled(remark, "  ") for remark in section.remarks])
    blocks.append(
        [_filled(FLAGS[flag], f"{flag.upper()}: ") for flag in result["c1"]["flags"]]
        + [_filled(note, "note: ") for note in result["notes"]]
    )
    blocks.append(
        [_filled(f"{result['reason']} {outlook(result)}", f"{result['verdict'].upper()}: ")]
    )
    return "\n\n".join("\n".join(block) for block in blocks if block)


def outlook(result: Record) -> str:
    """The prediction, and the fall in R² among more objects, which qualifies it."""
    parts = [] if result["verdict"] == "inconclusive" else [f"Prediction: {result['prediction']}."]
    if result["counts"] and result["counts"]["drop"] is not None:
        parts.append(f"At held-out object counts, R² drops by {_fixed(result['counts']['drop'])}.")
    return " ".join(parts)


def _filled(text: str, lead: str) -> str:
    return textwrap.fill(
        formats.one_line(text), WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead)
    )


def _fixed(value: float | None, form: str = ".3f") -> str:
    if value is None:
        return formats.ABSENT
    return format(value, "z" + form) if abs(value) < 1e3 else f"{value:.1e}"


def _with_interval(found: Record | None, name: str, form: str = ".3f") -> str:
    if found is None or found[name] is None:
        return formats.ABSENT
    if found["low"] is None:
        return _fixed(found[name], form)
    ends = formats.interval(found["low"], found["high"], lambda end: _fixed(end, form))
    return f"{_fixed(found[name], form)} {ends}"


def _scores(scores: Record | None) -> list[str]:
    if scores is None:
        return [_NOT_GIVEN] * 2
    return [_with_interval(scores[target], "r2", ".4f") for target in ("value", "monte_carlo")]


def _decodability(c1: Record) -> Section:
    rows = [
        ["latent", *_scores({"value": c1, "monte_carlo": c1["monte_carlo"]})],
        ["untrained latent", *_scores(c1["untrained"])],
        ["observation", *_scores(c1["observation"])],
    ]
    if head := c1["untrained_value"]:
        rows.append(["untrained latent and head", *_scores({"value": head, "monte_carlo": None})])
    remarks = []
    if c1["in_sample_r2"] is not None:
        remarks.append(f"In-sample R², which decides nothing: {_fixed(c1['in_sample_r2'], '.4f')}.")
    if c1["latent_dimension"] is not None:
        value = _NOT_GIVEN if c1["value_dimension"] is None else f"{c1['value_dimension']:.2f}"
        remarks.append(f"Effective dimensions: latent {c1['latent_dimension']:.2f}, value {value}.")
    if c1["irrelevant_fraction"] is not None:
        remarks.append(
            f"Value-irrelevant fraction: {_fixed(c1['irrelevant_fraction'], '.4f')}, against "
            f"{_fixed(c1['chance_fraction'], '.4f')} by chance."
        )
    header = ["held-out R² from", "value", "Monte-Carlo return"]
    outcome = _OUTCOMES[c1["passed"]]
    return Section("C1, value decodability", outcome, c1["reason"], header, rows, remarks)


def _against_null(name: str, found: Record, measure: str) -> Iterator[list[str]]:
    def row(label: str, each: Record) -> list[str]:
        figures = [_fixed(each[measure]), _fixed(each[f"null_{measure}"])]
        return [label, *figures, _with_interval(each, "margin"), _fixed(each["p"], ".2g")]

    if found[measure] is None:
        return
    yield row(name, found)
    if found["untrained"]:
        yield row(f"{name}, untrained", found["untrained"])
    else:
        yield [f"{name}, untrained", _NOT_GIVEN, "", "", ""]
    for label, other in found["others"].items():
        yield row(label, other)
        if other["untrained"]:
            yield row(f"{label}, untrained", other["untrained"])


def _structure(c2a: Record) -> Section:
    header = ["graph", "gap", "null", "margin", "p"]
    rows = list(_against_null(c2a["graph"], c2a, "gap"))
    outcome = _OUTCOMES[c2a["passed"]]
    return Section("C2a, structure beyond a null", outcome, c2a["reason"], header, rows)


def _alignment(result: Record) -> Section:
    c2b, entity = result["c2b"], result["latent_class"] == "entity"
    header = ["graph", "precision"] if entity else ["target", "alignment"]
    rows = list(_against_null("coupling" if entity else "return", c2b, "alignment"))
    remarks = []
    if c2b["label_phase_share"] is not None:
        remarks.append(
            f"Phase explains {c2b['phase_share']:.0%} of the return's variance and "
            f"{c2b['label_phase_share']:.0%} of the communities' entropy."
        )
    outcome = "skipped" if result["latent_class"] == "token" else _OUTCOMES[c2b["passed"]]
    header += ["null", "margin", "p"]
    return Section("C2b, task alignment", outcome, c2b["reason"], header, rows, remarks)


def _transfer(counts: Record) -> Section:
    rows, drops = [], []
    for prefix, model in (("", counts), ("flat, ", counts["flat"])):
        if model is None:
            continue
        trained = ", ".join(map(str, model["objects"]))
        rows.append(
            [f"{prefix}{trained + ' ' if trained else ''}in training", *_scores(model["trained"])]
        )
        rows += [
            [f"{prefix}{each['objects']} {decoder}", *_scores(each[decoder])]
            for each in model["held_out"]
            for decoder in ("frozen", "refitted")
        ]
        drops.append(
            f"{'the flat control' if prefix else 'the model'} drops by {_fixed(model['drop'])} "
            f"({_fixed(model['refitted_drop'])} refitted)"
        )
    collapsed = counts["collapsed"]
    lead = {True: "A collapse", False: "No collapse", None: "Too few episodes, or a constant value"}
    reason = f"{lead[collapsed]}. In R² for the value, {' and '.join(drops)}."
    outcome = _OUTCOMES[None if collapsed is None else not collapsed]
    header = ["objects", "value", "Monte-Carlo return"]
    return Section("Held-out object counts", outcome, reason, header, rows)
