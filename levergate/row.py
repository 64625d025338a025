"""A trial as a row of the ledger."""

import math
from dataclasses import asdict
from typing import Any

from levergate.equal_compute import flops_ratio
from levergate.evidence import EQUAL_COMPUTE
from levergate.judging import stated_comparisons, verdict_of
from levergate.prediction import beside_the_outcome
from levergate.report.effects import relative_effect
from levergate.report.formats import score
from levergate.report.rows import evidence_fields
from levergate.sources import digest
from levergate.standing import Standing
from levergate.stats import Comparison
from levergate.stats.sample import ARMS
from levergate.study import StudyTrial
from levergate.trial import Trial

Row = dict[str, Any]
_UNCOUNTED = "Only the arms' steps and evaluation schedule are matched: their FLOPs are unknown."


def ledger_row(trial: Trial) -> Row:
    evidence = trial.evidence
    verdict, reason = verdict_of(trial)
    row: Row = {
        "name": trial.name,
        "profile": trial.profile,
        "verdict": verdict,
        "passed": verdict not in ("error", "incomplete")
        and all(check.outcome == "passed" and not check.has_changed for check in trial.checks),
        "post_hoc": trial.has_logs,
        "recorded": False,
        "seeds": 0,
        "control": bool(trial.experiment and trial.experiment.control),
        "study": isinstance(trial, StudyTrial),
        "file": trial.place,
        "hypothesis": trial.docstring,
        "checks": [
            {name: getattr(it, name) for name in ("name", "kind", "outcome", "source", "message")}
            for it in trial.checks
        ],
    }
    if evidence.budgets and trial.has_logs:
        arms = {arm: getattr(trial.experiment, arm).pattern for arm in ARMS}
        row |= {"arms": arms, "notes": evidence.notes}
    elif evidence.budgets:
        row |= _provenance(trial)
        row |= _study(trial) if row["study"] else _experiment(trial)
        if trial.standing:
            row |= _registration(trial, trial.standing)
    if trial.judged:
        against = EQUAL_COMPUTE if trial.judged.explained else "baseline"
        curves = evidence.curves[against], evidence.curves["candidate"]
        row |= evidence_fields(stated_comparisons(trial), *curves)
        row["explained_by_compute"] = trial.judged.explained
    probes = {task: it["baseline"] for task, it in evidence.probes.items() if "baseline" in it}
    if probes and trial.declaration.abstraction:
        row["criterion"] = beside_the_outcome(probes, trial.comparisons, verdict)
    return row | {"verdict": verdict, "reason": reason}


def _provenance(trial: Trial) -> Row:
    evidence, plan = trial.evidence, trial.plan
    reaches = [check.reach for check in trial.checks]
    return {
        "plan": digest([plan.declared, plan.judging, plan.recipes, reaches]),
        "hypothesis": trial.docstring or plan.tested.hypothesis,
        "arms": {arm: plan.declared[arm] for arm in plan.arms},
        "probes": evidence.probes,
        "compute": evidence.compute,
        "environment": evidence.platform,
    }


def _study(trial: Trial) -> Row:
    lasts = {
        task: ", ".join(score(float(curve.returns[-1].mean())) for curve in curves)
        for task, curves in trial.evidence.curves.get("agent", {}).items()
    }
    notes = [f"The last evaluations on {task} returned {it}." for task, it in lasts.items()]
    return {"seeds": trial.evidence.seeds, "notes": notes}


def _experiment(trial: Trial) -> Row:
    evidence, plan = trial.evidence, trial.plan
    opaque = [gate.name for gate in trial.of_kind("gate") if gate.call is None]
    planners = {
        tuple(arms[arm].get("planner") for arm in ARMS) for arms in evidence.compute.values()
    }
    changed = [f"{old} against {new}" for old, new in sorted(planners, key=str) if old != new]
    notes = [
        f"{name} needs pytest's fixtures, so its margins set neither this verdict nor a stop."
        for name in opaque
    ]
    if differences := plan.differences():
        notes.append(f"The lever changes settings: {'; '.join(differences)}.")
    if read := plan.files:
        notes.append(f"Runs are trained again only if these files change: {', '.join(read)}.")
    notes += [f"The arms are scored with different planners: {it}." for it in changed]
    return {
        "notes": notes + _compute_notes(trial),
        "planner_differs": bool(changed),
        "pilot": {
            task: {arm: {name: _mean(it) for name, it in arms[arm].items()} for arm in ARMS}
            for task, arms in evidence.diagnostics.items()
        },
        "looks": [look._asdict() for look in evidence.looks],
        "flops_ratio": flops_ratio(evidence),
    }


def _compute_notes(trial: Trial) -> list[str]:
    judged, ratio = trial.judged, flops_ratio(trial.evidence)
    if judged is None:
        return []
    if ratio is None:
        return [_UNCOUNTED]
    if judged.equal is None:
        return []
    cost = f"The candidate takes up to {ratio:.2f} times the baseline's FLOPs."
    if judged.explained:
        return [f"{cost} Against the usual baseline: {_gains(judged.plain)}."]
    return [f"{cost} It also beats a baseline given as many: {_gains(judged.equal)}."]


def _gains(comparisons: dict[str, Comparison]) -> str:
    gains = {it: relative_effect(asdict(comparisons[it].overall)) for it in ("peak", "final")}
    return ", ".join(f"{name} {it.text}" for name, it in gains.items())


def _registration(trial: Trial, standing: Standing) -> Row:
    history, record, evidence = standing.history, standing.record, trial.evidence
    is_closed = standing.is_closed and trial.reads_record
    arms = record.terms.protocol if record and trial.reads_record else trial.plan.declared
    folder = standing.folder.relative_to(trial.campaign.root).as_posix()
    retrained = record is not None and trial.trains
    return {
        "arms": {arm: arms[arm] for arm in trial.plan.arms},
        "post_hoc": history.is_post_hoc,
        "recorded": is_closed,
        "stale": standing.is_stale,
        "registered": bool(history),
        "attempt": history.attempt,
        "amendments": [entry["reason"] for entry in history.all("amend")],
        "replication": retrained or history.is_replication(evidence.platform, evidence.draw),
        "not_replicated": history.failed_to_replicate,
        "history": history.lines(),
        "power": history.start.get("power") if history.start else None,
    } | ({"evidence": folder} if is_closed else {})


def _mean(values: list[float]) -> float | None:
    mean = sum(values) / len(values)
    return mean if math.isfinite(mean) else None
