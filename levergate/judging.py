"""A trial's verdict."""

from levergate.rehearsal import at_strictest_margin
from levergate.stats import Comparison, lever_verdict
from levergate.study import StudyTrial
from levergate.trial import Trial


def stated_comparisons(trial: Trial) -> dict[str, Comparison]:
    """By measure, at the margins that the gates require."""
    return {
        name: at_strictest_margin(comparison, name, trial.required)
        for name, comparison in trial.comparisons.items()
    }


def evidence_verdict(trial: Trial) -> tuple[str, str]:
    """What the seeds show under the gates' rules, and why."""
    if isinstance(trial, StudyTrial):
        return trial.verdict()
    verdict, reason = _by_the_rules(trial)
    if trial.judged and trial.judged.explained:
        reason = f"Gain explained by compute. Against a baseline given as many FLOPs: {reason}"
    return verdict, reason


def _by_the_rules(trial: Trial) -> tuple[str, str]:
    comparisons = stated_comparisons(trial)
    verdict, reason = lever_verdict(comparisons["peak"], comparisons["final"])
    # A gate's own rule, such as a share of tasks, can withhold a win. It cannot grant one.
    won = [name for name in ("peak", "final") if comparisons[name].wins()]
    failed = {claim.measure for claim in trial.required if not claim.holds}
    unmet = [name for name in won if name in failed]
    if unmet and verdict != "harmful":
        verdict = "inconclusive" if unmet == won else "split"
        reason = (
            f"It wins overall on {' and '.join(won)}, "
            f"but not by the gate's own rule on {' and '.join(unmet)}."
        )
    looks = trial.evidence.looks
    if verdict == "inconclusive" and looks and looks[-1].decision == "abandon":
        return "abandoned", f"After {looks[-1].seeds} seeds, more were unlikely to show a win."
    return verdict, reason


def verdict_of(trial: Trial) -> tuple[str, str]:
    if trial.error:
        return "error", trial.error
    for check in trial.checks:
        if check.outcome == "error":
            return "error", check.message
    for check in trial.of_kind("mechanism"):
        if check.outcome == "failed":
            return "killed", trial.evidence.dead or f"The mechanism check {check.name} failed."
    if left := [it.name for it in trial.checks if not it.is_decided]:
        return "incomplete", f"Not run: {', '.join(left)}."
    return evidence_verdict(trial)
