"""The whole path, with real training at the debug profile."""

import json
import os
from pathlib import Path

import pytest

from levergate.scaffold import init_campaign

ROOT = Path(__file__).parents[1]
GATE_FILE = """
import pytest
from levergate import Experiment
from levers.jumpy import Jumpy
from worldmodels import TDMPC2

experiment = Experiment(baseline=TDMPC2(), candidate=TDMPC2(Jumpy()), tasks=["CartpoleSwingup"])

@pytest.mark.mechanism
def test_it_is_measured(pilot):
    assert pilot.candidate.jump_error_ratio > 0

def test_final(final):
    assert final.overall.n_candidate == 3
"""


@pytest.fixture
def compile_cache(monkeypatch):
    """Kept across tests, although pytester moves the home folder."""
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", f"{Path.home()}/.cache"))


def test_a_new_campaign_judges_live_levers_kills_dead_ones_and_names_broken_ones(
    compile_cache, pytester
):
    init_campaign(pytester.path)
    levers = pytester.path / "levers"
    smooth = (levers / "smooth_latent.py").read_text()
    detached = smooth.replace("rollout.latents", "jax.lax.stop_gradient(rollout.latents)")
    (levers / "detached.py").write_text(detached)
    (levers / "misshapen.py").write_text(smooth.replace("jnp.mean(step**2)", "step**2"))
    (levers / "jumpy.py").write_text((ROOT / "levers" / "jumpy.py").read_text())
    (pytester.path / "gates" / "test_jumpy.py").write_text(GATE_FILE)

    result = pytester.runpytest_subprocess("gates/", "--gate-profile=debug")

    ledger = json.loads((pytester.path / "reports" / "ledger.json").read_text())
    rows = {row["name"]: row for row in ledger["levers"]}
    assert {name: row["seeds"] for name, row in rows.items()} == {
        "controls.placebo": 3,
        "controls.real_effect": 3,
        "smooth_latent": 3,
        "jumpy": 3,
        "detached": 0,
        "misshapen": 0,
    }
    assert rows["smooth_latent"]["verdict"] in ("null", "inconclusive")
    assert rows["jumpy"]["passed"] and rows["controls.placebo"]["passed"]
    assert (
        rows["jumpy"]["compute"]["CartpoleSwingup"]["candidate"]["planner"] == "MPPI, 6 jumps of 4"
    )
    result.stdout.fnmatch_lines_random(
        [
            "KILLED: SmoothLatent is not live: its loss sends no gradient to the world model*",
            "levers/misshapen.py:15: SmoothLatent.loss returned shape [[]3, 8, 16[]]*",
        ]
    )
    # One shared baseline, two controls and two levers of 3 seeds and a pilot; one killed pilot.
    assert len(list(pytester.path.glob(".levergate/runs/*/run.json"))) == 5 * 4 + 1
    assert "Latents that change slowly" in (pytester.path / "reports" / "index.html").read_text()
