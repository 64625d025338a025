import gzip
import json

import pandas as pd
import pytest


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("name", "options"), [("a.jsonl", {"lines": True}), ("a.json", {}), ("a.json", {"indent": 2})]
)
def test_what_pandas_writes_is_read(folder, name, options):
    frame = pd.DataFrame({"seed": [1, 2, 1, 2], "step": [5, 5, 9, 9], "return": [1.5, 2, 3, 4]})
    frame.to_json(folder.root / name, orient="records", **options)
    assert folder.read(name) == {"1": [(5, 1.5), (9, 3)], "2": [(5, 2), (9, 4)]}


def test_a_dreamer_score_file_has_tasks_and_seeds_on_their_own_grids(folder):
    runs = [
        {"task": task, "method": "m", "seed": seed, "xs": [10 + seed, 400], "ys": [-seed, 2.5]}
        for task in ("pong", "hero")
        for seed in (0, 1)
    ]
    folder.write("scores.json.gz", gzip.compress(json.dumps(runs).encode()))
    assert folder.seeds("scores.json.gz") == {"hero": ["0", "1"], "pong": ["0", "1"]}
    assert folder.read("scores.json.gz", tasks=["pong"])["1"] == [(11, -1), (400, 2.5)]


def test_a_dreamer_run_is_read_from_its_episode_scores(folder):
    records = [
        {"step": 8, "episode/score": 1.0, "episode/length": 8},
        {"step": 8, "episode/score": 2.0, "episode/length": 8},
        {"step": 9, "train/ret": 0.3, "train/loss/rew": 0.1, "epstats/reward_rate": 0.5},
        {"step": 16, "episode/score": 5.0, "episode/length": 8},
    ]
    folder.write("metrics.jsonl", lines(*records))
    assert list(folder.read("metrics.jsonl").values()) == [[(8, 1.5), (16, 5)]]


def test_nested_keys_and_lists_of_episodes_are_read(folder):
    records = [{"step": step, "eval": {"returns": [step, step + 2]}} for step in (1, 2)]
    folder.write("a.jsonl", lines({"seed": 7, "lr": 0.1}, *records))
    (curve,) = folder.load("a.jsonl").baseline["task"]
    assert (curve.seed, curve.returns.tolist()) == ("7", [[1, 3], [2, 4]])


def test_a_list_of_numbers_is_final_scores(folder):
    folder.write("a.json", "[3, -1.5, 20]")
    assert [curve[0][1] for curve in folder.read("a.json").values()] == [3, -1.5, 20]


def test_nan_is_a_divergence(folder):
    folder.write("a.jsonl", lines({"step": 1, "reward": 1}, {"step": 2, "reward": float("nan")}))
    loaded = folder.load("a.jsonl")
    assert loaded.baseline["task"][0].diverged
    assert loaded.diverged["task"][0].endswith("a.jsonl:2")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"step": 1, "reward": 1}\n\n{"step": 2, "rew', "a.jsonl:3: truncated"),
        ("a.jsonl", '{"step": 1, "reward": "high"}\n', "a.jsonl:1: reward is 'high'"),
        ("a.jsonl", '{"step": 1, "reward": null}\n', "a.jsonl:1: no data"),
        ("a.jsonl", '{"step": 1, "reward": 1}\n{"reward": 2}\n', "a.jsonl:2: step is empty"),
        (
            "a.jsonl",
            '{"step": 1, "reward": 1}\n{"step": 2, "reward": null}\n',
            "a.jsonl:2: reward is empty",
        ),
        (
            "a.jsonl",
            '{"step": 1, "reward": 1, "seed": 0}\n{"step": 1, "loss": 2, "seed": 1}\n',
            "no values for seed 1",
        ),
        ("a.json", '[\n{"xs": [1], "ys": [1]},\n{"xs": [1', "a.json:3: truncated"),
        ("a.json", '[{"xs": [1, 2], "ys": [1]}]', "a.json, entry 1: lists of unequal length"),
        ("a.json", '[{"xs": [], "ys": []}]', "a.json, entry 1: no data"),
        ("a.jsonl", '// scores\n{"step": 1, "reward": 1}\n', "a.jsonl:1: truncated or invalid"),
        ("a.json", "[]", "no data"),
        ("a.json", "[" * 100_000, "nested deeper"),
        ("a.json", '{"a":' * 40 + "1" + "}" * 40, "nested deeper than the limit of 32"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_is_named_by_file_and_line(folder, name, text, message):
    folder.write(name, text)
    assert message in folder.refusal(name)
