"""Closes an experiment, by recording its evidence."""

from levergate.errors import short_path
from levergate.judging import verdict_of
from levergate.record import Record, write_record
from levergate.trial import Trial


def close_trial(trial: Trial) -> str:
    """Record the trial if it may be. Gives a line that says what was done."""
    verdict, _ = verdict_of(trial)
    unchecked = not all(it.is_decided for it in trial.of_kind("mechanism"))
    if verdict in ("error", "incomplete") or unchecked:
        return f"Not recorded: {trial.name} has checks that did not finish."
    if trial.declaration.control:
        return f"Not recorded: {trial.name} is a control, which always trains."
    if trial.is_post_hoc:
        return f"Not recorded: {trial.name} is judged from its logs."
    if trial.record:
        return f"Recorded already: {trial.name}."
    outcomes: dict[str, str] = {check.name: check.outcome for check in trial.checks}
    record = Record(trial.declared, trial.plan.fingerprint, verdict, outcomes, trial.evidence)
    write_record(trial.folder, record)
    trial.record = record
    return f"Recorded {trial.name}: commit {short_path(trial.folder)}"
