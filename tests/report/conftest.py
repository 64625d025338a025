"""Ledger rows built by the real statistics from curves with planted effects."""

import json

import numpy as np
import pytest

from levergate.report.rows import evidence_fields
from levergate.stats import Curve, ScoreRange, compare_curves


def plant_arm(level, spread=5.0, *, seeds=5, evaluations=10, diverged=()):
    """Seeds evenly spaced over `level` ± `spread`, which each reaches at half of the budget."""
    steps = np.arange(1, evaluations + 1) * (100_000 // evaluations)
    rise = np.minimum(1, steps / 50_000)
    curves = []
    for seed, offset in enumerate(np.linspace(-spread, spread, seeds)):
        returns = np.repeat(((level + offset) * rise)[:, None], 4, axis=1)
        if seed in diverged:
            returns[evaluations // 2 :] = np.nan
        curves.append(Curve(str(seed), steps, returns))
    return curves


def plant_row(name, baseline, candidate, *, method="guarded", ranges=None, **fields):
    """A row as the ledger stores it. An arm is {task: curves}, or the curves of task `Reach`."""
    if not isinstance(baseline, dict):
        baseline, candidate = {"Reach": baseline}, {"Reach": candidate}
    comparisons = compare_curves(
        baseline,
        candidate,
        budgets=dict.fromkeys(baseline, 100_000),
        margin=0.10,
        alpha=0.025,
        method=method,
        ranges=ranges and dict.fromkeys(baseline, ScoreRange(*ranges)),
    )
    evidence = evidence_fields(comparisons, baseline, candidate)
    row = unjudged_row(name, evidence["verdict"], passed=evidence["verdict"] == "win")
    return json.loads(json.dumps({**row, **evidence, **fields}, allow_nan=False))


def unjudged_row(name, verdict, **fields):
    """A row with only the fields that every row has."""
    required = {"profile": "laptop", "passed": False, "post_hoc": False, "recorded": False}
    return {"name": name, "verdict": verdict, "seeds": 0, **required, **fields}


@pytest.fixture(scope="session")
def arm():
    return plant_arm


@pytest.fixture(scope="session")
def row():
    return plant_row


@pytest.fixture(scope="session")
def bare_row():
    return unjudged_row


@pytest.fixture(scope="session")
def campaign():
    """A ledger with the common verdicts, every caveat, and a control."""
    base = plant_arm(400)
    gate = {
        "name": "test_peak",
        "kind": "gate",
        "outcome": "passed",
        "source": "def test_peak(peak):\n    assert peak.wins(by=0.10)",
        "message": "",
        "seen": {"peak.wins(by=0.1)": "True: +100.0 [+94.2, +105.8]"},
    }
    mechanism = {
        "name": "test_latents_move_less",
        "kind": "mechanism",
        "outcome": "failed",
        "source": "def test_latents_move_less(pilot):\n"
        "    assert pilot.candidate.drift < pilot.baseline.drift",
        "message": "assert 0.75 < 0.25",
        "seen": {"pilot.candidate.drift": "0.75", "pilot.baseline.drift": "0.25"},
    }
    return [
        plant_row("consistency", base, plant_arm(800), control=True),
        plant_row("no_effect", base, plant_arm(400), recorded=True, stale=True),
        plant_row(
            "quarter_more",
            base,
            plant_arm(500),
            survives_holm=True,
            hypothesis="Latents that change slowly make planning easier.",
            arms={"baseline": "TDMPC2()", "candidate": "TDMPC2(QuarterMore())"},
            checks=[gate],
            looks=[{"seeds": 5, "alpha": 0.025, "decision": "stop"}],
            compute={
                "Reach": {
                    "baseline": {"steps": 100_000, "seconds": 31.5},
                    "candidate": {"steps": 100_000, "parameters": 52_480},
                }
            },
            environment={"jax": "0.10.2", "device": "cpu"},
            notes=["Run on two cores."],
            recorded=True,
            evidence="reports/evidence/laptop/quarter_more",
            command="pytest gates/test_quarter_more.py",
            power={"gain": 0.2, "spread": 0.08, "runs": 3},
            criterion={
                "verdict": "redundant",
                "prediction": "no gain",
                "tasks": {"Reach": "redundant"},
                "outcome": "falsified",
                "sentence": "No gain was predicted, and the lever won.",
            },
        ),
        plant_row("noisy", plant_arm(400, 150), plant_arm(440, 150), post_hoc=True),
        plant_row("quarter_less", base, plant_arm(300)),
        plant_row("lucky", base, plant_arm(460), method="percentile", survives_holm=False),
        plant_row("tried_out", base, plant_arm(600), profile="debug"),
        unjudged_row(
            "dead",
            "killed",
            reason="The mechanism check test_latents_move_less failed.",
            checks=[mechanism, {**gate, "outcome": "skipped"}],
            pilot={
                "Reach": {"baseline": {"drift": 0.25}, "candidate": {"drift": 0.75, "kl": None}}
            },
        ),
        unjudged_row("half_run", "incomplete"),
        unjudged_row("broken", "error", reason="levers/broken.py fails to import.\nSecond line."),
    ]


@pytest.fixture(scope="session")
def row_saying():
    """Builds a row with the given text in every field that a user writes."""

    def build(text):
        candidate = plant_arm(500)
        first = candidate[0]
        candidate[0] = Curve(text, first.steps, first.returns, diverged=True)
        check = {"name": text, "outcome": "failed", "source": text, "message": text}
        check["seen"] = {text: text}
        criterion = {"verdict": "headroom", "prediction": "none", "outcome": "untested"}
        return plant_row(
            text,
            {text: plant_arm(400), "Reach": plant_arm(400)},
            {text: candidate, "Reach": plant_arm(100)},
            ranges=(0, 1000),
            reason=text,
            hypothesis=text,
            notes=[text],
            arms={"baseline": text, "candidate": text},
            checks=[{**check, "kind": "gate"}, {**check, "kind": "mechanism"}],
            pilot={text: {"baseline": {text: 1.0}}},
            looks=[{"seeds": 5, "alpha": 0.025, "decision": text}],
            compute={text: {"candidate": {"planner": text}}},
            environment={text: text},
            criterion={**criterion, "tasks": {text: "headroom"}, "sentence": text},
            **dict.fromkeys(("file", "command", "evidence"), text),
        )

    return build
