"""Ends a trial: its verdict goes into the registry and, if asked, its evidence under reports/."""

from typing import Any

from levergate.errors import short_path
from levergate.judging import evidence_verdict, verdict_of
from levergate.record import Record
from levergate.registry.signature import agree
from levergate.standing import Standing
from levergate.study import StudyTrial
from levergate.trial import Trial


def close_trial(trial: Trial, record: bool) -> str | None:
    """Gives a line that says what was done, if the user should hear of it."""
    verdict, _ = verdict_of(trial)
    decided = all(check.is_decided for check in trial.of_kind("mechanism"))
    finished = decided and verdict not in ("error", "incomplete")
    standing = trial.standing if trial.evidence.budgets else None
    if standing and standing.record and not trial.reads_record:
        return _beside_record(trial, standing, standing.record, verdict if finished else None)
    if standing and standing.is_closed:
        return f"Recorded already: {trial.name}." if record else None
    if standing and trial.is_judged:
        # Seen, whichever of its gates were selected.
        standing.registration.conclude(_finding(trial, evidence_verdict(trial)[0]), None)
    if not record:
        return None
    if not finished:
        return f"Not recorded: {trial.name} has checks that did not finish."
    if not standing:
        why = "is judged from its logs" if trial.has_logs else "is a control, which always trains"
        return f"Not recorded: {trial.name} {why}."
    if verdict == "killed":
        if standing.history.start:
            return f"Not recorded: {trial.name} fails a mechanism check that it once passed."
        standing.registration.conclude(_finding(trial, verdict), trial.signature)
    standing.close(verdict, {check.name: check.outcome for check in trial.checks}, trial.evidence)
    return f"Recorded {trial.name}: commit {short_path(trial.campaign.root / 'reports')}"


def _finding(trial: Trial, verdict: str) -> dict[str, Any]:
    evidence = trial.evidence
    return {
        "verdict": verdict,
        "seeds": evidence.seeds,
        "platform": evidence.platform,
        "draw": evidence.draw,
    }


def _beside_record(trial: Trial, standing: Standing, record: Record, verdict: str | None) -> str:
    """After training an experiment that is recorded, whose evidence stays as it is."""
    name, moved = trial.name, standing.is_stale
    if trial.is_judged:
        verdict = evidence_verdict(trial)[0]
    if verdict is None or not trial.trains:
        if moved:
            return (
                f'Still stale: {name}. For a new attempt, use --gate-rerun --gate-amend "REASON".'
            )
        return f"Unchanged: the record of {name} stands."
    same = agree(trial.evidence.draw, record.evidence.draw)
    # A study has no pilots to vouch for its code, but the very same results do.
    if (
        moved
        and same
        and isinstance(trial, StudyTrial)
        and trial.evidence.probes == record.evidence.probes
    ):
        standing.registration.vouch(trial.signature)
        moved = False
    standing.registration.replicate(_finding(trial, verdict), moved)
    code = " with its changed code" * moved
    if not standing.is_closed:
        return f"Trained again{code}: {name} is {verdict.upper()} under its amended assertions."
    if verdict != record.verdict:
        return (
            f"Not replicated{code}: {name} was {record.verdict.upper()}, and is {verdict.upper()}."
        )
    curves = f", on {'identical' if same else 'other'} curves" * trial.is_judged
    return f"Replicated{code}: {name} is {verdict.upper()} again{curves}."
