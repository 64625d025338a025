"""The original campaign's Panda curves (SuuTTT/tdmpc-glass) against their published means."""

import csv

import numpy as np
import pytest

from levergate.stats import Curve, compare_curves


def planner_curves(folder):
    curves = []
    for path in sorted(folder.glob("seed_*.csv")):
        rows = csv.DictReader(path.read_text().splitlines())
        table = np.array(
            [(r["step"], r["reward"]) for r in rows if r["eval_type"] == "mppi"], float
        )
        curves.append(Curve(path.stem, table[:, 0], table[:, 1:]))
    return curves


@pytest.mark.parametrize(
    ("task", "finals", "maxima", "verdict"),
    [
        ("PandaPickCube", (1415.7, 1872.2), (2232.9, 2449.7), "inconclusive"),
        ("PandaPickCubeOrientation", (1129.3, 2144.9), (2242.2, 2601.3), "win"),
        ("PandaOpenCabinet", (1053.1, 1053.1), (2568.5, 1942.0), "inconclusive"),
    ],
)
def test_finals_and_plain_maxima_are_the_published_ones(public_data, task, finals, maxima, verdict):
    folder = public_data / "campaign" / "raw" / task
    arms = ({task: planner_curves(folder / arm)} for arm in ("vanilla", "jumpy"))
    measures = compare_curves(*arms, budgets={task: 500_000})
    final = measures["final"].overall
    assert (final.baseline, final.candidate) == pytest.approx(finals, abs=0.06)
    assert final.verdict == verdict
    plain = measures["peak"].to_json()["tasks"][task]["plain_maximum"]
    assert (plain["baseline"], plain["candidate"]) == pytest.approx(maxima, abs=0.06)
