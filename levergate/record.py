"""A closed experiment on disk: record.json, curves.csv and any probes.json, to be committed."""

import csv
import io
import math
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from levergate import files
from levergate.evidence import Evidence, Look
from levergate.registry.signature import Recipes
from levergate.registry.terms import Terms
from levergate.sources import digest
from levergate.stats import Curve, ScoreRange

FORMAT = 1
_RECORD, _PROBES = "record.json", "probes.json"
_COLUMNS = ["arm", "task", "seed", "step", "episode", "return"]
_REMEDY = "Restore it from version control."

Row = tuple[str, str, str, int, int, float]


@dataclass(frozen=True)
class Record:
    terms: Terms
    attempt: int
    entry: str  # the hash of its last entry in the registry
    recipes: Recipes
    verdict: str
    outcomes: dict[str, str]  # by check
    evidence: Evidence


def record_folder(root: Path, profile: str, name: str, attempt: int = 1) -> Path:
    folder = root / "reports" / "evidence" / profile / name
    return folder if attempt == 1 else folder / f"attempt-{attempt}"


def is_recorded(folder: Path) -> bool:
    return (folder / _RECORD).exists()


def write_record(folder: Path, record: Record) -> None:
    evidence = record.evidence
    rows = [
        (arm, task, curve.seed, int(step), episode, float(score))
        for arm, tasks in evidence.curves.items()
        for task, curves in tasks.items()
        for curve in curves
        for step, scores in zip(curve.steps, curve.returns, strict=True)
        for episode, score in enumerate(scores)
    ]
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([_COLUMNS, *rows])
    files.write_text(folder / "curves.csv", table.getvalue())
    content = {
        "terms": asdict(record.terms),
        "attempt": record.attempt,
        "entry": record.entry,
        "recipes": record.recipes,
        "verdict": record.verdict,
        "outcomes": record.outcomes,
        "platform": evidence.platform,
        "budgets": evidence.budgets,
        "ranges": {task: asdict(scores) for task, scores in evidence.ranges.items()},
        "dead": evidence.dead,
        "diagnostics": _map_diagnostics(evidence.diagnostics, _strict),
        "compute": evidence.compute,
        "looks": [look._asdict() for look in evidence.looks],
        "curves": digest(sorted(rows)),
    }
    if evidence.probes:
        files.write_json(folder / _PROBES, FORMAT, {"probes": evidence.probes})
        content["probes"] = digest(evidence.probes)
    # Last, since it is what marks the experiment as recorded.
    files.write_json(folder / _RECORD, FORMAT, content | {"digest": digest(content)}, indent=1)


def read_record(folder: Path) -> Record:
    path = folder / _RECORD
    content = files.read_json(path, FORMAT, _REMEDY)
    try:
        if content.pop("digest") != digest(content):
            raise ValueError("its values are not those that were recorded")
        evidence = Evidence(
            budgets=dict(content["budgets"]),
            ranges={task: ScoreRange(**scores) for task, scores in content["ranges"].items()},
            platform=dict(content["platform"]),
            diagnostics=_map_diagnostics(content["diagnostics"], float),
            dead=content["dead"],
            curves=_read_curves(folder / "curves.csv", content["curves"], list(content["budgets"])),
            compute=dict(content["compute"]),
            probes=_read_probes(folder / _PROBES, content["probes"]) if "probes" in content else {},
            looks=[Look(**look) for look in content["looks"]],
        )
        stated = {name: content[name] for name in ("attempt", "entry", "recipes", "verdict")}
        terms, outcomes = Terms(**content["terms"]), dict(content["outcomes"])
        return Record(terms, **stated, outcomes=outcomes, evidence=evidence)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise files.damaged(path, error, _REMEDY) from error


def _read_probes(path: Path, expected: str) -> dict[str, Any]:
    probes: dict[str, Any] = files.read_json(path, FORMAT, _REMEDY).get("probes", {})
    if digest(probes) != expected:
        raise files.damaged(path, "its values are not those that were recorded", _REMEDY)
    return probes


def _strict(value: float) -> float | str:
    """JSON has no NaN or infinity."""
    return value if math.isfinite(value) else str(value)


def _map_diagnostics(diagnostics: Any, convert: Any) -> Any:
    if isinstance(diagnostics, dict):
        return {name: _map_diagnostics(each, convert) for name, each in diagnostics.items()}
    return [convert(value) for value in diagnostics]


def _read_rows(path: Path) -> list[Row]:
    line = 1
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader, rows = csv.reader(file), []
            if next(reader, None) != _COLUMNS:
                raise ValueError(f"the header must be {','.join(_COLUMNS)}")
            for cells in reader:
                line = reader.line_num
                if any(cells):
                    arm, task, seed, step, episode, score = cells
                    rows.append((arm, task, seed, int(step), int(episode), float(score)))
    except (OSError, ValueError, csv.Error) as error:
        raise files.damaged(path, f"line {line}: {error}", _REMEDY) from error
    return sorted(rows)


def _read_curves(path: Path, expected: str, tasks: list[str]) -> dict[str, dict[str, list[Curve]]]:
    rows = _read_rows(path)
    if digest(rows) != expected:
        raise files.damaged(path, "its rows are not those that were recorded", _REMEDY)
    runs: dict[tuple[str, str, str], dict[int, list[float]]] = defaultdict(dict)
    for arm, task, seed, step, _, score in rows:
        runs[arm, task, seed].setdefault(step, []).append(score)
    curves: dict[str, dict[str, list[Curve]]] = {}
    for arm, task, seed in sorted(runs, key=lambda run: (run[0], len(run[2]), run[2])):
        scores = runs[arm, task, seed]
        curve = Curve(seed, np.array(list(scores)), np.array(list(scores.values())))
        curves.setdefault(arm, {name: [] for name in tasks})[task].append(curve)
    return curves
