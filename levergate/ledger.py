"""reports/ledger.json and reports/index.html: a row for every experiment and profile run here."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from levergate import files
from levergate.campaign import Campaign
from levergate.errors import LevergateError
from levergate.registry.history import History
from levergate.registry.journal import Key
from levergate.report.labels import is_finding
from levergate.row import Row
from levergate.stats import holm

FORMAT = 1
REMEDY = "`pytest gates/` writes it."


class Ledger(NamedTuple):
    rows: list[Row]
    withdrawn: list[Row]  # experiments that spent seeds, and that no gate file declares any more
    pending: list[Row]  # those that a session is yet to finish, each with any `earlier` row


def update_ledger(
    campaign: Campaign, new: Sequence[Row], unreached: Sequence[Row], to_come: Sequence[Key]
) -> Ledger:
    """Replace these rows, keep the others that still exist, and write both files.

    `unreached` are of experiments whose gates the session stopped before. Such a row replaces only
    one of another plan. The rows of those `to_come` are set aside until the next update.
    """
    from levergate.report.html import render  # slow to import, and collection has no need of it

    path = campaign.root / "reports" / "ledger.json"
    kept = [row for row in _earlier_rows(path) if campaign.has_trial(row["name"], row["file"])]
    known = {(_key(row), row.get("plan")) for row in kept}
    changed = [row for row in unreached if (_key(row), row.get("plan")) not in known]
    by_key = {_key(row): row for row in (*kept, *changed, *new)}
    records_stand = not campaign.rerun and campaign.amend is None
    pending: list[Row] = [
        {"name": name, "profile": profile, "earlier": by_key.pop((name, profile), None)}
        for name, profile in to_come
        if not (records_stand and by_key.get((name, profile), {}).get("recorded"))
    ]
    rows = sorted(by_key.values(), key=_key)
    withdrawn = []
    with suppress(LevergateError):  # a damaged registry is each experiment's error already
        histories = {key: History(chain) for key, chain in campaign.journal.chains.items()}
        _correct(rows, histories)
        withdrawn = _withdrawn(histories, campaign)
    files.write_json(path, FORMAT, {"levers": rows, "withdrawn": withdrawn, "pending": pending})
    page = render(rows, withdrawn=withdrawn, pending=pending)
    files.write_text(path.with_name("index.html"), page)
    return Ledger(rows, withdrawn, pending)


def read_ledger(path: Path) -> Ledger:
    content = files.read_json(path, FORMAT, REMEDY)
    try:
        return Ledger(content["levers"], content.get("withdrawn", []), content.get("pending", []))
    except KeyError as error:
        raise files.damaged(path, error, REMEDY) from error


def _key(row: Row) -> Key:
    return row["name"], row["profile"]


def _earlier_rows(path: Path) -> list[Row]:
    """The ledger is derived from the store and the evidence, so a damaged one is started anew."""
    try:
        ledger = read_ledger(path)
        rows = [*ledger.rows, *filter(None, (it["earlier"] for it in ledger.pending))]
        return [row for row in rows if {"name", "profile", "verdict", "file"} <= set(row)]
    except (LevergateError, KeyError, TypeError):
        return []


def _correct(rows: Sequence[Row], histories: Mapping[Key, History]) -> None:
    """Holm's correction over every finding, and every other try that the registry knows of.

    One with no interval here counts with a p-value of 1. A study claims no win, and is no try.
    """
    tried = list(filter(is_finding, rows))
    histories = {key: it for key, it in histories.items() if "agent" not in it.terms.protocol}
    counted = {key for key, history in histories.items() if history.current("start", "verdict")}
    tries = sum(it.tries for it in histories.values()) + sum(
        _key(it) not in counted for it in tried
    )
    p_values = [row.get("p_value", 1.0) for row in tried] + [1.0] * (tries - len(tried))
    for row, survives in zip(tried, holm(p_values), strict=False):
        row["survives_holm"] = survives if row["verdict"] == "win" else None
        row["tries"] = len(p_values)


def _withdrawn(histories: Mapping[Key, History], campaign: Campaign) -> list[Row]:
    found = []
    for (name, profile), history in sorted(histories.items()):
        verdicts = [entry["verdict"] for entry in history.all("verdict")]
        row = {"name": name, "profile": profile, "file": history.file}
        has_run = history.all("start", "verdict")
        if has_run and not campaign.declares(name, history.file):
            found.append(row | {"verdict": verdicts[-1] if verdicts else "incomplete"})
    return found
