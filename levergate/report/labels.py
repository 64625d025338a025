"""The words for verdicts and for the caveats that qualify them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from levergate.report import formats

Record = Mapping[str, Any]
"""A ledger row, or a part of one, as it is stored in JSON."""

MEASURES = {
    "peak": "The best evaluation, chosen and scored on separate data.",
    "final": "The mean of the evaluations in the last fifth of the budget.",
    "area": "The mean of the whole curve.",
}
GATED_MEASURES = ("peak", "final")
USUAL_MARGIN = formats.percent(0.10)
ARMS = ("baseline", "candidate")

VERDICTS = {
    "win": "A gain of at least the margin, with an interval above zero, on peak and on final.",
    "split": "A win on one of peak and final, but not on the other.",
    "harmful": "A loss of at least the margin, with an interval below zero.",
    "null": "A gain worth having is ruled out.",
    "inconclusive": "The evidence cannot tell yet. A gain is not ruled out.",
    "abandoned": "Stopped early because a win looked unlikely. A gain is not ruled out.",
    "killed": "A mechanism check failed, so no seeds were spent.",
    "incomplete": "Not every gate ran, so there is no verdict.",
    "error": "The experiment could not be judged.",
}
CRITERION = {
    "headroom": "The value cannot be read off the latent, so abstraction may help.",
    "no structure": "The value can be read off, and the latent has no communities beyond chance.",
    "wrong structure": "The value can be read off, and the communities do not follow it.",
    "redundant": "The value can be read off, and the communities already follow it.",
}
STUDY = "What the probes predict for abstraction. Figures are means over the runs."
GAIN = "A gain is a share of the baseline's mean or, over several tasks, of both arms' mean."
PREDICTION = "What the baseline's probes predicted for abstraction, and how that came out."
PENDING = "These had not finished when the ledger was written, and have no verdict."
LIVENESS = "Built in: the lever must change what its pilots learn or do."
UNJUDGED = ("killed", "incomplete", "error")
CONTROL = "A control has a known answer and checks the harness. It is not a finding."


@dataclass(frozen=True)
class Caveat:
    """A reason not to take a verdict at face value."""

    label: str
    meaning: str


DEBUG = Caveat("debug", "The debug profile only exercises the code. This is not a finding.")
POST_HOC = Caveat("post hoc", "The test was not fixed before these results were seen.")
STALE = Caveat("stale", "The code has changed since this evidence was recorded.")
UNCALIBRATED = Caveat("uncalibrated", "This interval passes false gains more often than it states.")
FAILS_HOLM = Caveat(
    "fails Holm", "This win does not survive Holm's correction for the number of levers tried."
)
RETRIED = Caveat(
    "repeated attempt", "The plan was amended after an earlier attempt's seeds had run."
)
REPLICATION = Caveat("replication", "These seeds were first run earlier, or on another platform.")
NOT_REPLICATED = Caveat("not replicated", "Training the same seeds again gave another verdict.")
COMPUTE = Caveat(
    "gain explained by compute",
    "It beat the baseline with over 10% more FLOPs, but not a baseline given as many, "
    "against which it is shown.",
)
PLANNER = Caveat(
    "planner differs",
    "The arms are scored with different planners, which alone may explain a difference.",
)
_APPLIES: dict[Caveat, Callable[[Record], object]] = {
    DEBUG: lambda row: row.get("profile") == "debug",
    POST_HOC: lambda row: row.get("post_hoc"),
    NOT_REPLICATED: lambda row: row.get("not_replicated"),
    COMPUTE: lambda row: row.get("explained_by_compute"),
    STALE: lambda row: row.get("stale"),
    UNCALIBRATED: lambda row: any(is_uncalibrated(row.get(it) or {}) for it in MEASURES),
    FAILS_HOLM: lambda row: row["verdict"] == "win" and row.get("survives_holm") is False,
    RETRIED: lambda row: row.get("attempt", 1) > 1,
    REPLICATION: lambda row: row.get("replication"),
    PLANNER: lambda row: row.get("planner_differs"),
}
CAVEATS = tuple(_APPLIES)


def is_uncalibrated(comparison: Record) -> bool:
    return not comparison.get("calibrated", True)


def caveats(row: Record) -> list[Caveat]:
    """Those that apply to `row`, gravest first."""
    return [caveat for caveat, applies in _APPLIES.items() if applies(row)]


def warnings(row: Record) -> list[str]:
    """All that must go wherever the verdict goes: its caveats, and any harm that it hides."""
    harmed = [] if row["verdict"] == "harmful" else harmed_tasks(row)
    return [it.label for it in caveats(row)] + [f"harms {', '.join(harmed)}"] * bool(harmed)


def withdrawn_text(withdrawn: Sequence[Record]) -> str:
    listed = ", ".join(f"{it['name']} ({it['profile']}, {it['verdict']})" for it in withdrawn)
    return f"Registered and run, but no longer in gates/: {listed}. Holm's correction counts them."


def gates_outcome(row: Record) -> str | None:
    """Whether the row's own assertions held; None where none decided anything."""
    if row["verdict"] in UNJUDGED:
        return None
    if row.get("profile") == "logs" and not row.get("checks"):
        return None
    return "passed" if row.get("passed") else "failed"


def harmed_tasks(row: Record) -> list[str]:
    """The tasks that the lever harms on peak or final, which an overall gain can hide."""
    comparisons = [row[measure] for measure in GATED_MEASURES if row.get(measure)]
    named = (task for each in comparisons if len(each["tasks"]) > 1 for task in each["harmed"])
    return list(dict.fromkeys(named))


def is_finding(row: Record) -> bool:
    return not (row.get("control") or row.get("study")) and DEBUG not in caveats(row)


def count_findings(rows: Iterable[Record]) -> dict[str, int]:
    """Levers by verdict, in the order of `VERDICTS`. Controls and debug runs are left out."""
    counts = Counter(row["verdict"] for row in rows if is_finding(row))
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def failed_controls(rows: Iterable[Record]) -> list[str]:
    """The controls that ran at a real size and did not pass, which puts every verdict in doubt."""
    return [
        row["name"]
        for row in rows
        if row.get("control")
        and not row.get("passed")
        and row["verdict"] != "incomplete"
        and DEBUG not in caveats(row)
    ]


def seed_counts(result: Record) -> str:
    """`5`, or `5 v 4` (baseline first) where the arms differ."""
    baseline, candidate = result["n_baseline"], result["n_candidate"]
    return str(baseline) if baseline == candidate else f"{baseline} v {candidate}"


def short_reason(row: Record) -> str:
    """The first line of the row's reason."""
    reason: str = row.get("reason") or VERDICTS[row["verdict"]]
    return reason.strip().partition("\n")[0]


def merge_notes(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each note once, after the tasks or measures that it concerns unless that is all of them."""
    concerned: dict[str, list[str]] = {}
    for name, listed in notes.items():
        for note in listed:
            concerned.setdefault(note, []).append(name)
    return [
        note if len(names) == len(notes) else f"{', '.join(names)}: {note}"
        for note, names in concerned.items()
    ]


def comparison_notes(comparison: Record) -> list[str]:
    """The notes of a comparison, of its overall result and of its tasks."""
    by_task = merge_notes({task: result["notes"] for task, result in comparison["tasks"].items()})
    return list(dict.fromkeys([*comparison["notes"], *comparison["overall"]["notes"], *by_task]))
