"""The redundancy criterion's prediction for a lever, and whether the lever bore it out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from levergate.measure import Measure
from levergate.pilot import Pilot
from levergate.probing import Result, agreed_verdict
from levergate.stats import Comparison

_SHARE = 0.75  # of the tasks
_NO_GAIN, _MAY_HELP, _NONE = "no gain", "abstraction may help", "none"
_OUTCOMES = {
    "falsified": "The lever won on three tasks in four where the latent was redundant, which "
    "falsifies the criterion.",
    "contradicted": "The lever won where no gain was predicted.",
    "counts against": "A gain is ruled out where there was headroom, which counts against the "
    "criterion.",
    "consistent": "The outcome is consistent with that.",
    "untested": "The outcome does not test that.",
}


def falsifies_the_criterion(pilot: Pilot, peak: Measure, final: Measure) -> bool:
    """Whether peak and final both win on three tasks in four whose baseline is "redundant"."""
    verdicts = {task: pilot[task].baseline.probes.verdict for task in pilot.tasks}
    return _falsifies(verdicts, _tasks_won(peak, final))


def beside_the_outcome(
    probes: Mapping[str, Sequence[Result]], comparisons: Mapping[str, Comparison], verdict: str
) -> dict[str, Any]:
    """For a ledger's row. `probes` are of the baseline's pilots, and `verdict` is the lever's."""
    verdicts = {task: agreed_verdict(results) for task, results in probes.items()}
    predictions = {task: _prediction(results) for task, results in probes.items()}
    overall = _of_most(predictions, "differs by task")
    won = _tasks_won(comparisons["peak"], comparisons["final"]) if comparisons else set()
    if _falsifies(verdicts, won):
        outcome = "falsified"
    elif any(predictions[it] == _NO_GAIN for it in won) or (verdict, overall) == ("win", _NO_GAIN):
        outcome = "contradicted"
    elif verdict in ("null", "harmful") and overall != _NONE:
        outcome = "counts against" if overall == _MAY_HELP else "consistent"
    else:
        outcome = "consistent" if (verdict, overall) == ("win", _MAY_HELP) else "untested"
    told = "; ".join(
        f"{kind.replace(_NONE, 'nothing')} on "
        + ", ".join(task for task in predictions if predictions[task] == kind)
        for kind in dict.fromkeys(predictions.values())
    )
    return {
        "verdict": _of_most(verdicts, "inconclusive"),
        "prediction": overall,
        "tasks": verdicts,
        "outcome": outcome,
        "sentence": f"From the baseline's pilots, the criterion predicts: {told}. "
        + _OUTCOMES[outcome],
    }


def _prediction(results: Sequence[Result]) -> str:
    """Once C1 has passed, every verdict predicts no gain, so the later probes need not agree."""
    decodable = {result["c1"]["passed"] for result in results}
    return _NO_GAIN if decodable == {True} else _MAY_HELP if decodable == {False} else _NONE


def _of_most(by_task: Mapping[str, str], otherwise: str) -> str:
    value, count = Counter(by_task.values()).most_common(1)[0]
    return value if count >= _SHARE * len(by_task) else otherwise


def _tasks_won(*measures: Comparison | Measure) -> set[str]:
    won = [{task for task, it in each.tasks.items() if it.verdict == "win"} for each in measures]
    return set.intersection(*won)


def _falsifies(verdicts: Mapping[str, str], won: set[str]) -> bool:
    return sum(verdicts[task] == "redundant" for task in won) >= _SHARE * len(verdicts)
