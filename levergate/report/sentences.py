"""What a row shows, in plain words."""

from levergate.report import formats, labels
from levergate.report.effects import gains
from levergate.report.labels import Record

_VERDICTS = {
    "win": "It beats the baseline: {}.",
    "split": "It wins on only one of the two measures: {}.",
    "harmful": "It does harm: {}.",
    "null": "A gain worth having is ruled out: {}.",
    "inconclusive": "The evidence cannot tell yet, and a gain is not ruled out: {}.",
    "abandoned": "It was stopped early because a win looked unlikely, though not ruled out: {}.",
}
_DECISIONS = {
    "continue": "went on",
    "win": "stopped: every gate held",
    "harm": "stopped: harmful",
    "abandon": "stopped: a win was unlikely",
    "last": "the last planned look",
}


def verdict(row: Record) -> str:
    """One sentence, which still holds when it is quoted without the labels around it."""
    changes = " and ".join(f"{it.difference_text} on {name}" for name, it in gains(row).items())
    if row["verdict"] == "killed":
        sentence = "It failed a mechanism check on its pilots, so it was given no seeds."
    elif row.get("study") and row["verdict"] not in labels.UNJUDGED:
        return labels.short_reason(row)
    elif changes and row["verdict"] in _VERDICTS:
        seeds = formats.counted(row["seeds"], "seed")
        tasks = formats.counted(len(row["final"]["tasks"]), "task")
        against = " against a baseline given as many FLOPs" * bool(row.get("explained_by_compute"))
        found = f"{changes}{against}, over {seeds} and {tasks}"
        gates = labels.gates_outcome(row)
        if gates and (gates == "passed") != (row["verdict"] == "win"):
            found += f", but its own gates {gates}"
        sentence = _VERDICTS[row["verdict"]].format(found)
    else:
        sentence = labels.VERDICTS[row["verdict"]]
    caveats = labels.caveats(row)
    grave = [it.label for it in (labels.DEBUG, labels.POST_HOC, labels.STALE) if it in caveats]
    return f"{sentence[:-1]} ({', '.join(grave)})." if grave else sentence


def cause(row: Record) -> str:
    """Why a row has no intervals. For a failed mechanism check, the values that it saw."""
    for check in row.get("checks") or ():
        if row["verdict"] == "killed" and check["outcome"] == "failed" and check.get("seen"):
            values = (f"{path.removeprefix('pilot.')} = {it}" for path, it in check["seen"].items())
            return f"{check['name']}\n{', '.join(values)}"
    return labels.short_reason(row)


def decision(look: Record) -> str:
    return _DECISIONS.get(look["decision"], str(look["decision"]))


def power(stated: Record) -> str:
    basis = f"{formats.counted(stated['runs'], 'baseline pilot')} a task"
    if stated["spread"] is not None:
        basis = f"a spread of {formats.percent(stated['spread'])} among {basis}"
    if stated["gain"] is None:
        return f"Before its seeds ran, no gain could be stated for 80% power from {basis}."
    gain = formats.percent(stated["gain"])
    return f"Before its seeds ran, the design had 80% power at a gain of {gain}, from {basis}."


def prediction(criterion: Record) -> str:
    return f"{criterion['prediction']} ({criterion['verdict']}): {criterion['outcome']}"
