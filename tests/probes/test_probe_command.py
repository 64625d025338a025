"""`levergate probe`, and the page that it writes."""

import json
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import EntryPoint
from xml.etree import ElementTree

import numpy as np
import pytest
from planted import entities, linear

from levergate.cli import main
from levergate.probes import checkpoints, probe, save
from levergate.report.figures import probes as charts
from levergate.report.figures import probes_graph
from levergate.report.html import render_probe
from levergate.report.probes import summary


@pytest.fixture
def saved(tmp_path):
    save(tmp_path / "rollouts.npz", entities())
    return str(tmp_path / "rollouts.npz")


@pytest.fixture(scope="module")
def result():
    return probe(entities()).to_json()


def offer(monkeypatch, *targets):
    found = [EntryPoint("checkpoint", target, "levergate.rollouts") for target in targets]
    monkeypatch.setattr(checkpoints, "entry_points", lambda **_: found)


def path_of(figure, style):
    return ElementTree.fromstring(figure).find(f"path[@class='{style}']").get("d")


def test_the_tables_end_with_the_verdict_and_the_drop(saved, capsys):
    assert main(["probe", saved]) == 0
    printed = capsys.readouterr().out
    last = " ".join(printed.split("\n\n")[-1].split())
    assert last.startswith("REDUNDANT: ")
    assert "R² drops by 0.04" in last
    assert "absent" in printed
    assert max(map(len, printed.splitlines())) <= 100


def test_json_and_a_page_need_no_jax(saved, tmp_path):
    script = "import sys; sys.modules['jax'] = None; from levergate.cli import main; exit(main())"
    command = [
        sys.executable,
        "-c",
        script,
        "probe",
        saved,
        "--json",
        "--html",
        tmp_path / "p.html",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["verdict"] == "redundant"
    assert done.stderr == ""
    assert (tmp_path / "p.html").read_text(encoding="utf-8").count("<svg") == 4


def test_bad_input_exits_with_one_line_that_names_the_file(tmp_path, capsys):
    save(tmp_path / "short.npz", replace(linear(), value=np.ones(3)))
    (tmp_path / "notes.npz").write_text("step,reward")
    (tmp_path / "empty").mkdir()
    for name in ("short.npz", "notes.npz", "absent.npz", "empty"):
        assert main(["probe", str(tmp_path / name)]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert name in line


def test_a_page_never_overwrites_the_rollouts(saved, capsys):
    assert main(["probe", saved, "--html", saved]) == 2
    assert "overwrite" in capsys.readouterr().err


def test_a_checkpoint_or_its_folder_goes_to_the_entry_point(tmp_path, monkeypatch, capsys):
    np.savez(tmp_path / "checkpoint.npz", agent="{}")
    monkeypatch.setattr("planted.collect", lambda path: entities(), raising=False)
    offer(monkeypatch, "planted:collect")
    for path in (tmp_path, tmp_path / "checkpoint.npz"):
        assert main(["probe", str(path)]) == 0
        assert "REDUNDANT" in capsys.readouterr().out


@pytest.mark.parametrize("targets", [[], ["no_such_module:collect"]])
def test_a_checkpoint_without_the_train_extra_says_so(tmp_path, monkeypatch, capsys, targets):
    np.savez(tmp_path / "checkpoint.npz", agent="{}")
    offer(monkeypatch, *targets)
    assert main(["probe", str(tmp_path)]) == 2
    assert "levergate[train]" in capsys.readouterr().err


def test_users_text_stays_text(result):
    text = "<script>alert(1)</script>\x1b[31m"
    page = render_probe({**result, "notes": [text]}, title=text)
    assert "<script" not in page
    assert "\x1b" not in page + summary({**result, "notes": [text]})


@pytest.mark.parametrize("episodes", [1, 5])
def test_an_inconclusive_result_renders_with_what_it_has(episodes):
    rollouts = replace(linear(episodes), held_out={5: linear(episodes, seed=1)})
    for figures in (True, False):
        found = probe(rollouts).to_json(figures)
        assert "Too few distinct episodes" in render_probe(found, "few")
        assert "INCONCLUSIVE" in summary(found)


def test_the_graph_shows_each_community_and_tells_their_edges_apart():
    graph = {"communities": [0, 1, 0, 1], "first": [0, 1, 0], "second": [2, 3, 1]}
    figure = probes_graph.ring({**graph, "weight": [100, 100, 10]})
    drawn = [path_of(figure, style).count("M") for style in ("community", "within", "between")]
    assert drawn == [2, 2, 1]


def test_a_wild_decoding_is_a_cross_and_leaves_the_scale_alone():
    figure = charts.decoded({"true": [0, 1, 2], "decoded": [0, 1, 1e9]})
    assert path_of(figure, "states").count("M") == 2
    assert path_of(figure, "diverged").count("M") == 1
    assert "1G" not in figure


def test_a_gap_that_passes_lies_right_of_the_pass_mark(result):
    figure = charts.gap(result["c2a"], result["figures"]["null_gaps"], result["thresholds"])
    mark, gap = (
        float(path_of(figure, each)[1:].split()[0]) for each in ("guide", "line candidate")
    )
    assert gap > mark


def test_next_observations_are_no_misspelling(tmp_path, capsys):
    rollouts = linear(4, 10, 2)
    arrays = {name: getattr(rollouts, name) for name in ("latent", "value", "reward")}
    np.savez(tmp_path / "rollouts.npz", **arrays, next_observations=rollouts.latent)
    assert main(["probe", str(tmp_path / "rollouts.npz")]) == 0
    assert "Arrays not read: next_observations" in capsys.readouterr().out
