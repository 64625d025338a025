"""Ends a trial: its verdict goes into the registry and, if asked, its evidence under reports/."""

import numpy as np

from levergate.errors import short_path
from levergate.evidence import Evidence
from levergate.judging import verdict_of
from levergate.record import Record, write_record
from levergate.trial import Trial


def close_trial(trial: Trial, record: bool) -> str | None:
    """Gives a line that says what was done, if the user should hear of it."""
    verdict, _ = verdict_of(trial)
    unchecked = not all(it.is_decided for it in trial.of_kind("mechanism"))
    if verdict in ("error", "incomplete") or unchecked:
        return f"Not recorded: {trial.name} has checks that did not finish." if record else None
    if not (standing := trial.standing):
        why = "is judged from its logs" if trial.has_logs else "is a control, which always trains"
        return f"Not recorded: {trial.name} {why}." if record else None
    evidence = trial.evidence
    outcome = {"verdict": verdict, "seeds": evidence.seeds, "platform": evidence.platform}
    if standing.record and trial.trains:
        standing.registration.conclude("replicate", **outcome)
        return _replication(trial.name, verdict, evidence, standing.record)
    if standing.is_closed:
        return f"Recorded already: {trial.name}." if record else None
    if verdict == "killed" and standing.history.start and record:
        return (
            f"Not recorded: {trial.name} fails a mechanism check that it passed before its seeds."
        )
    # A kill before any seed locks nothing, unless it is recorded.
    if verdict != "killed" or record:
        standing.registration.conclude("verdict", **outcome)
    if not record:
        return None
    history = standing.history
    standing.record = Record(
        terms=standing.registration.terms,
        attempt=history.attempt,
        entry=history.entries[-1]["hash"],
        recipes=standing.record.recipes if standing.record else trial.plan.recipes,
        verdict=verdict,
        outcomes={check.name: check.outcome for check in trial.checks},
        evidence=evidence,
    )
    write_record(standing.folder, standing.record)
    return f"Recorded {trial.name}: commit {short_path(trial.campaign.root / 'reports')}"


def _replication(name: str, verdict: str, evidence: Evidence, record: Record) -> str:
    if verdict != record.verdict:
        return f"Not replicated: {name} was {record.verdict.upper()}, and is {verdict.upper()}."
    new, old = (
        [
            curve.returns
            for _, arm in sorted(it.curves.items())
            for task in arm.values()
            for curve in task
        ]
        for it in (evidence, record.evidence)
    )
    same = len(new) == len(old) and all(
        np.array_equal(*pair, equal_nan=True) for pair in zip(new, old, strict=True)
    )
    curves = f", on {'identical' if same else 'other'} curves" if new else ""
    return f"Replicated: {name} is {verdict.upper()} again{curves}."
