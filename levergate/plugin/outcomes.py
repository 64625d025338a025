"""Turns what a check did into its pytest outcome and its message."""

import re
import traceback
from collections.abc import Sequence
from pathlib import Path

import pytest

from levergate.checks import Check
from levergate.errors import LevergateError, explain, short_path
from levergate.judging import evidence_verdict
from levergate.measure import Measure
from levergate.probing import Probes
from levergate.rehearsal import at_strictest_margin
from levergate.report.text import comparison_table
from levergate.trial import Trial

IS_ERROR = "levergate_error"  # set on a report whose test neither held nor failed
READS_NO_EVIDENCE = (
    "reads no evidence. A gate asserts on peak, final or area, as in `assert final.wins()`, or in "
    "a study on probes."
)
# Such as "assert False" and "where wins = peak.wins".
_UNINFORMATIVE = re.compile(r"^assert False$|(where|and) +(False|wins|solves_more|pilot\S*) = ")


def settle(
    report: pytest.TestReport,
    error: BaseException | None,
    trial: Trial,
    check: Check,
    measures: Sequence[Measure | Probes],
) -> None:
    """Note the outcome of one phase of a test on its check, and rewrite pytest's report of it."""
    is_call = report.when == "call"
    if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
        check.outcome, check.message = "skipped", str(error)
    elif is_call and isinstance(error, AssertionError | pytest.fail.Exception):
        if _read_evidence(report, trial, check, measures):
            _failed(report, error, trial, check, measures)
    elif error:
        in_users_code = is_call or not isinstance(error, LevergateError)
        _error(
            report,
            check,
            explain(error, trial.campaign.root if in_users_code else None),
        )
    elif is_call and check.outcome == "not run" and _read_evidence(report, trial, check, measures):
        # It has an outcome already if one of its subtests failed.
        check.outcome = "passed"
        _hold_to_record(report, trial, check)


def _read_evidence(
    report: pytest.TestReport, trial: Trial, check: Check, measures: Sequence[Measure | Probes]
) -> bool:
    if check.kind == "gate" and not any(measure.was_read for measure in measures):
        _error(report, check, f"{short_path(trial.file)}: {check.name} {READS_NO_EVIDENCE}")
        return False
    return True


def _error(report: pytest.TestReport, check: Check, message: str) -> None:
    check.outcome, check.message = "error", message
    _fail(report, message)
    setattr(report, IS_ERROR, True)


def _fail(report: pytest.TestReport, message: str) -> None:
    report.outcome, report.longrepr = "failed", message
    vars(report).pop("wasxfail", None)


def _failed(
    report: pytest.TestReport,
    error: BaseException,
    trial: Trial,
    check: Check,
    measures: Sequence[Measure | Probes],
) -> None:
    verdict, reason = ("killed", "") if check.kind == "mechanism" else evidence_verdict(trial)
    if verdict == "win":
        label = "Peak and final win, but this gate asks for something else."
    else:
        label = f"{verdict.upper()}: {reason or trial.evidence.dead or f'{check.name} failed.'}"
    details = _assertion(error, trial) if check.source else []
    check.outcome, check.message = "failed", "\n".join(details) or label
    lines = [label, *details]
    for measure in measures:
        if isinstance(measure, Measure) and measure.was_read:
            judged = at_strictest_margin(measure.comparison, measure.name, measure.claims)
            lines += ["", comparison_table(measure.name, judged.to_json())]
    report.longrepr = "\n".join(lines)
    if _hold_to_record(report, trial, check):
        report.outcome, report.wasxfail = "skipped", f"{label} (recorded)"


def _assertion(error: BaseException, trial: Trial) -> list[str]:
    """The line that failed, and the values that pytest saw in it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename) == trial.file]
    place = [f"{short_path(trial.file)}:{own[-1].lineno}: {own[-1].line}"] if own else []
    values = [f"  {line}" for line in str(error).splitlines() if not _UNINFORMATIVE.search(line)]
    return place + values


def _hold_to_record(report: pytest.TestReport, trial: Trial, check: Check) -> bool:
    """Whether there is a record and this outcome repeats it. Any change is a failure."""
    record = trial.record
    if record is None or not (trial.standing and trial.standing.is_closed):
        return False
    before, now = record.outcomes.get(check.name), check.outcome
    if before == now and check.kind == "gate":
        before, now = record.verdict, evidence_verdict(trial)[0]  # type: ignore[assignment]
    if before != now:
        check.has_changed = True
        check.message = f"The recorded outcome changed: {check.name} was {before}, and is {now}."
        _fail(report, f"{check.message}\n{report.longrepr or ''}".strip())
    return before == now
