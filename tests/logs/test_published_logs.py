"""Runs that others published: SuuTTT/tdmpc-glass, nicklashansen/tdmpc2, danijar/dreamerv3 and
flowersteam/rl_stats. Expected values are their published figures, or pandas' reading."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import trim_mean

from levergate.cli import main

MPPI = {"where": {"eval_type": "mppi"}}


@pytest.fixture
def data(folder_at, public_data):
    return folder_at(public_data)


@pytest.fixture
def messy(folder_at, public_data):
    return folder_at(public_data / "campaign" / "messy")


def campaign_finals(public_data, capsys, *flags):
    arms = [f"{public_data}/campaign/raw/{{task}}/{arm}" for arm in ("vanilla", "jumpy")]
    reading = ["--where", "eval_type=mppi", "--budget", "500000", "--keep-short-runs"]
    assert main(["compare", *arms, *reading, "--json", *flags]) == 0
    return json.loads(capsys.readouterr().out)["final"]["tasks"]


def test_the_campaign_is_judged_again(public_data, capsys):
    tasks = campaign_finals(public_data, capsys)
    expected = {
        "PandaPickCubeOrientation": (1015.7, 583.5, 1447.9, "win"),
        "PandaPickCube": (456.5, -506.0, 1419.0, "inconclusive"),
        "PandaOpenCabinet": (0.0, -872.2, 962.4, "inconclusive"),
    }
    for task, (*numbers, verdict) in expected.items():
        found = [tasks[task][name] for name in ("difference", "low", "high")]
        assert (found, tasks[task]["verdict"]) == (pytest.approx(numbers, abs=0.15), verdict)
    cabinet = tasks["PandaOpenCabinet"]["scores"]["candidate"]
    assert cabinet == pytest.approx([937.1, 698.1, 2260.9, 455.9, 913.7], abs=0.05)


def test_the_percentile_method_gives_the_published_intervals(public_data, capsys):
    tasks = campaign_finals(public_data, capsys, "--method", "percentile")
    published = {
        "PandaPickCube": [-267, 1169],
        "PandaPickCubeOrientation": [685, 1344],
        "PandaOpenCabinet": [-563, 685],
    }
    for task, interval in published.items():
        assert [tasks[task]["low"], tasks[task]["high"]] == pytest.approx(interval, abs=15)


@pytest.mark.parametrize(
    ("arm", "runs", "iqm"),
    [
        ("vanilla", 37, 0.7376),
        ("geoglass", 16, 0.7484),
        ("behavglass", 34, 0.7674),
        ("bsmpc", 6, 0.5488),
    ],
)
def test_the_control_suite_runs_give_their_iqm(data, arm, runs, iqm):
    loaded = data.load(f"campaign/dmc/{{task}}/{arm}", **MPPI).baseline
    scores = [curve.returns[-2:].mean() / 1000 for curves in loaded.values() for curve in curves]
    assert (len(scores), trim_mean(scores, 0.25)) == (runs, pytest.approx(iqm, abs=1e-4))


@pytest.mark.parametrize(
    ("name", "seed", "rows", "peak", "last"),
    [
        ("padded_header.csv", "2", 8, 344.8, 93.4),
        ("crlf.csv", "1", 2, 1.2, 1.2),
        ("restart_marker.csv", "1", 12, 191.6, 132.6),
        ("extra_eval_type.csv", "0", 10, 658.3, 658.3),
        ("two_seeds_interleaved.csv", "1", 11, 269.2, 269.2),
        ("two_seeds_interleaved.csv", "2", 10, 264.9, 264.9),
    ],
)
def test_awkward_files_read_right(messy, name, seed, rows, peak, last):
    scores = [score for _, score in messy.read(name, keep_short_runs=True, **MPPI)[seed]]
    assert (len(scores), max(scores), scores[-1]) == (rows, peak, last)


def test_awkward_files_are_flagged_or_refused(messy):
    assert "header_only.csv:1: no data" in messy.refusal("header_only.csv", **MPPI)
    assert "backward.csv:27: steps go backward" in messy.refusal("steps_go_backward.csv", **MPPI)
    assert "Restarted during training" in messy.notes("restart_marker.csv", **MPPI)
    assert "seed 1 starts at step 2500096" in messy.notes("two_seeds_interleaved.csv", **MPPI)
    conflict = messy.refusal("conflict_*", **MPPI)
    assert conflict.startswith("conflict_a/seed_4.csv:3 and conflict_b/seed_4.csv:3: conflicting")
    (curve,) = messy.read("conflict_*", attempt="longest", **MPPI).values()
    assert (curve[-1][1] + curve[-2][1]) / 2 == pytest.approx(710.5)


def test_every_tdmpc2_file_reads_as_pandas_reads_it_or_names_its_restart(data):
    paths = sorted(data.root.glob("tdmpc2/*/*.csv"))
    assert len(paths) == 48
    for path in paths:
        seeds = dict(list(pd.read_csv(path).groupby("seed")))
        if all(rows["step"].is_monotonic_increasing for rows in seeds.values()):
            expected = {
                str(seed): list(zip(rows["step"], rows.iloc[:, 1], strict=True))
                for seed, rows in seeds.items()
            }
            assert data.read(path, keep_short_runs=True) == expected
        else:
            assert "steps go backward" in data.refusal(path)


def test_a_folder_of_tdmpc2_results_is_twelve_tasks_with_one_short_seed(data):
    message = data.refusal("tdmpc2/sac", "tdmpc2/tdmpc2")
    assert "sac/dog-stand.csv" in message
    assert "seed 2 ends at step 2500000" in message
    assert len(data.load("tdmpc2/tdmpc", "tdmpc2/dreamerv3", attempt="longest").budgets) == 12


@pytest.mark.parametrize("method", ["dreamerv3", "ppo_fixhp"])
def test_every_atari_episode_is_read(data, method):
    path = data.root / "dreamerv3" / f"atari100k-{method}.json.gz"
    loaded = data.load(path, keep_short_runs=True).baseline
    found = {(task, c.seed): c.returns[:, 0].tolist() for task in loaded for c in loaded[task]}
    runs = json.loads(gzip.decompress(path.read_bytes()))
    assert found == {(run["task"], str(run["seed"])): run["ys"] for run in runs}


@pytest.mark.parametrize(("agent", "seeds"), [("sac", 192), ("td3", 193)])
def test_every_halfcheetah_seed_is_read(data, agent, seeds):
    path = data.root / "halfcheetah" / f"{agent}_hc_final_perfs.txt"
    scores = [curve[0][1] for curve in data.read(path).values()]
    assert (len(scores), scores) == (seeds, np.loadtxt(path).tolist())
