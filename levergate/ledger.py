"""reports/ledger.json and reports/index.html: a row for every experiment and profile run here."""

from collections.abc import Callable, Mapping, Sequence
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


class Ledger(NamedTuple):
    rows: list[Row]
    withdrawn: list[Row]  # experiments that spent seeds, and that no gate file declares any more


def update_ledger(
    campaign: Campaign,
    new: Sequence[Row],
    unreached: Sequence[Row],
    still_exists: Callable[[Row], bool],
) -> Ledger:
    """Replace these rows, keep the others that still exist, and write both files.

    `unreached` are of experiments whose gates the session stopped before. Such a row replaces only
    one of another plan.
    """
    from levergate.report.html import render  # slow to import, and collection has no need of it

    path = campaign.root / "reports" / "ledger.json"
    kept = [row for row in _read(path) if still_exists(row)]
    known = {(_key(row), row.get("plan")) for row in kept}
    changed = [row for row in unreached if (_key(row), row.get("plan")) not in known]
    rows = sorted({_key(row): row for row in (*kept, *changed, *new)}.values(), key=_key)
    withdrawn = []
    with suppress(LevergateError):  # a damaged registry is each experiment's error already
        histories = {key: History(chain) for key, chain in campaign.journal.chains.items()}
        _correct(rows, histories)
        withdrawn = _withdrawn(histories, campaign)
    files.write_json(path, FORMAT, {"levers": rows, "withdrawn": withdrawn})
    files.write_text(path.with_name("index.html"), render(rows, withdrawn=withdrawn))
    return Ledger(rows, withdrawn)


def _key(row: Row) -> tuple[str, str]:
    return row["name"], row["profile"]


def _read(path: Path) -> list[Row]:
    """The ledger is derived from the store and the evidence, so a damaged one is started anew."""
    try:
        rows = files.read_json(path, FORMAT, "")["levers"]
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
