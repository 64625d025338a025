"""A trial's verdict, and its row in the ledger."""

import math
from typing import Any

from levergate.plan import hypothesis_of
from levergate.rehearsal import at_strictest_margin
from levergate.report.rows import evidence_fields
from levergate.sources import digest
from levergate.stats import Comparison, lever_verdict
from levergate.stats.sample import ARMS
from levergate.trial import Trial


def stated_comparisons(trial: Trial) -> dict[str, Comparison]:
    """By measure, at the margins that the gates require."""
    return {
        name: at_strictest_margin(comparison, name, trial.required)
        for name, comparison in trial.comparisons.items()
    }


def evidence_verdict(trial: Trial) -> tuple[str, str]:
    """What the seeds show under the gates' rules, and why."""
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


def ledger_row(trial: Trial) -> dict[str, Any]:
    evidence = trial.evidence
    verdict, reason = verdict_of(trial)
    row: dict[str, Any] = {
        "name": trial.name,
        "profile": trial.profile,
        "verdict": verdict,
        "passed": verdict not in ("error", "incomplete")
        and all(check.outcome == "passed" for check in trial.checks),
        "post_hoc": trial.is_post_hoc,
        "recorded": False,
        "seeds": 0,
        "control": bool(trial.experiment and trial.experiment.control),
        "file": trial.file.relative_to(trial.campaign.root).as_posix(),
        "hypothesis": trial.docstring,
        "checks": [
            {name: getattr(it, name) for name in ("name", "kind", "outcome", "source", "message")}
            for it in trial.checks
        ],
    }
    if evidence.budgets:
        row |= _provenance(trial)
    if trial.comparisons:
        row |= evidence_fields(stated_comparisons(trial), *(evidence.curves[arm] for arm in ARMS))
    return row | {"verdict": verdict, "reason": reason}


def _provenance(trial: Trial) -> dict[str, Any]:
    evidence = trial.evidence
    if trial.is_post_hoc:
        arms = {arm: getattr(trial.experiment, arm).pattern for arm in ARMS}
        return {"arms": arms, "notes": evidence.notes}
    plan, record = trial.plan, trial.record
    opaque = [gate.name for gate in trial.of_kind("gate") if gate.call is None]
    return {
        "plan": digest([trial.declared, plan.fingerprint]),
        "notes": [
            f"{name} needs pytest's fixtures, so its margins set neither this verdict nor a stop."
            for name in opaque
        ],
        "hypothesis": trial.docstring or hypothesis_of(plan.lever),
        "arms": {arm: plan.declared[arm] for arm in ARMS},
        "recorded": record is not None,
        "stale": record is not None and record.fingerprint != plan.fingerprint,
        "pilot": {
            task: {arm: {name: _mean(it) for name, it in arms[arm].items()} for arm in ARMS}
            for task, arms in evidence.diagnostics.items()
        },
        "looks": [look._asdict() for look in evidence.looks],
        "compute": evidence.compute,
        "environment": evidence.platform,
    }


def _mean(values: list[float]) -> float | None:
    mean = sum(values) / len(values)
    return mean if math.isfinite(mean) else None
