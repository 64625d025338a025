import gzip

import pytest

from levergate import LevergateError
from levergate.logs import Logs, limits, load_run

TWO_TASKS = {"run": ["1", "2", "10"], "walk": ["1", "2", "10"]}


def write_layout(folder, layout):
    for index, task in enumerate(TWO_TASKS):
        for seed in TWO_TASKS[task]:
            folder.curve(layout.format(task=task, seed=seed), 100 * index + int(seed))


@pytest.mark.parametrize(
    ("layout", "pattern"),
    [
        ("arm/{task}/seed_{seed}.csv", "arm/{task}"),
        ("arm/{task}/seed_{seed}.csv", "arm/{task}/seed_{seed}.csv"),
        ("arm/{task}/seed_{seed}.csv", "arm/*/*.csv"),
        ("arm/{task}/seed_{seed}.csv", "arm"),
        ("arm/{task}/{seed}/default/eval.csv", "arm"),
        ("arm/{task}_s{seed}/logs/curve.csv", "arm"),
        ("arm/{task}__ppo__{seed}__1700000000/progress.csv", "arm"),
        ("runs/{task}/ours/seed={seed}/a/b/eval.csv", "runs/{task}/ours"),
        ("runs/{task}/ours/seed={seed}/a/b/eval.csv", "runs/**/eval.csv"),
        ("a [1]/{task}/{task}-r{seed}.csv", "a [1]/{task}/{task}-r{seed}.csv"),
    ],
)
def test_tasks_and_seeds_are_found(folder, layout, pattern):
    write_layout(folder, layout)
    assert folder.seeds(pattern) == TWO_TASKS


def test_digits_in_a_task_or_arm_name_are_not_seeds(folder):
    for level, name in enumerate(["7/v_2/a", "7/v_2/b", "maze_s3/v_2/a", "maze_s3/v_2/b"]):
        folder.curve(f"{name}.csv", level)
    assert folder.seeds("{task}/v_2") == {"7": ["a", "b"], "maze_s3": ["a", "b"]}


def test_files_with_a_seed_column_are_tasks(folder):
    for task in ("run", "walk"):
        folder.write(f"arm/{task}.csv", "step,reward,seed\n1,1,1\n1,2,2\n1,3,10\n")
    assert folder.seeds("arm") == folder.seeds("arm/{task}.csv") == TWO_TASKS


@pytest.mark.parametrize(
    "names",
    [
        ("a.csv", "b.tsv"),
        ("PPO_1/progress.csv", "PPO_2/progress.csv"),
        ("monday_seed0/eval.csv", "tuesday_seed1/eval.csv"),
        ("calm-sun/curve.csv", "warm-sea/curve.csv"),
        ("seed_0/eval.csv", "seed_1/progress.csv"),
    ],
)
def test_runs_of_any_name_are_the_seeds_of_one_task(folder, names):
    for level, name in enumerate(names):
        folder.curve(f"arm/{name}", level)
    assert [curve[0] for curve in folder.read("arm").values()] == [(100, 1), (100, 2)]


@pytest.mark.parametrize("run", ["seed_{}", "trial{}", "x{}y"])
def test_a_run_with_several_logs_counts_once(folder, run):
    for seed in range(3):
        home = f"arm/{run.format(seed)}"
        folder.curve(f"{home}/eval/eval.csv", seed)
        folder.curve(f"{home}/train.csv", 50 + seed)
        folder.curve(f"{home}/losses.csv", 0, header="step,loss")
        folder.write(f"{home}/config.json", '{"seed": 1, "lr": 0.1}')
        folder.write(f"{home}/replay/0.npz", "")
    folder.write("arm/notes.txt", "first try\n")
    assert [curve[0][1] for curve in folder.read("arm").values()] == [1, 2, 3]
    notes = folder.notes("arm")
    assert "Other files of the same runs, not read" in notes
    assert "Files with no scores, not read: arm/notes.txt" in notes


@pytest.mark.parametrize("names", [("progress.csv", "metrics.csv"), ("fast.csv", "slow.csv")])
@pytest.mark.parametrize("run", ["seed_{}", "trial{}"])
def test_two_equal_logs_of_a_run_are_not_two_seeds(folder, run, names):
    for seed in range(2):
        for index, name in enumerate(names):
            folder.curve(f"arm/{run.format(seed)}/{name}", seed + 10 * index)
    assert "conflicting runs" in folder.refusal("arm")


@pytest.mark.parametrize(
    ("name", "text"),
    [("b.csv", ""), ("b.csv", "step,loss\n1,2\n"), ("seed_1.txt", "crashed"), ("1/eval.csv", "")],
)
def test_a_seed_with_a_useless_log_is_not_dropped(folder, name, text):
    folder.curve("arm/seed_0.csv", 0)
    folder.write(f"arm/{name}", text)
    assert folder.refusal("arm").startswith(f"arm/{name}")


def test_a_seed_folder_with_no_log_is_named(folder):
    folder.curve("arm/seed_0/eval.csv", 0)
    folder.write("arm/seed_1/stdout.log", "Killed")
    assert "perhaps missing seeds: arm/seed_1" in folder.notes("arm")
    assert "arm/seed_1: no data" in folder.refusal("arm/seed_{seed}")
    assert "perhaps missing seeds: arm/seed_1" in folder.notes("arm/seed_{seed}/eval.csv")


def test_linked_seeds_are_read_and_a_circle_ends(folder):
    folder.curve("arm/seed_0/eval.csv", 0)
    folder.curve("elsewhere/eval.csv", 1)
    (folder.root / "arm/seed_1").symlink_to(folder.root / "elsewhere")
    (folder.root / "arm/seed_0/up").symlink_to(folder.root / "arm")
    assert folder.seeds("arm") == {"task": ["0", "1"]}


def test_missing_logs_are_named(folder):
    assert folder.refusal("nowhere") == "nowhere: no such file or folder."
    assert folder.refusal("runs/{task}/ours").startswith("runs/{task}/ours: no logs found")


def test_a_task_in_one_arm_only_is_named_and_can_be_left_out(folder):
    write_layout(folder, "a/{task}/seed_{seed}.csv")
    folder.curve("b/run/seed_0.csv", 7)
    message = folder.refusal("a/{task}", "b/{task}")
    assert "walk (only in the baseline: a/walk/seed_1.csv:2)" in message
    assert list(folder.load("a/{task}", "b/{task}", tasks=["run"]).candidate) == ["run"]
    assert "candidate has no runs of walk" in folder.refusal("a", "b/{task}", tasks=["run", "walk"])


def test_arms_of_one_task_are_compared_whatever_their_names(folder):
    folder.curve("a/walk/seed_0.csv", 0)
    folder.curve("b/walker-walk/seed_0.csv", 1)
    loaded = folder.load("a/{task}", "b/{task}")
    assert list(loaded.baseline) == list(loaded.candidate) == ["walk"]


def test_a_trainer_s_output_folder_is_one_run(folder):
    folder.curve("out/curve.csv", 0)
    folder.curve("out/losses.csv", 0, header="step,loss")
    folder.write("out/config.json", "{}")
    curve, _ = load_run(Logs("out"), root=folder.root, seed="42")
    assert (curve.seed, curve.steps.tolist()) == ("42", [100, 200, 300])
    folder.write("two/eval.csv", "step,reward,seed\n1,1,0\n1,2,1\n")
    with pytest.raises(LevergateError, match="expected one run"):
        load_run(Logs("two"), root=folder.root, seed="42")


@pytest.mark.parametrize(
    ("limit", "pattern"),
    [
        ("TEXT_BYTES", "a/b/c/d/seed_0.csv"),
        ("ROWS", "a"),
        ("COLUMNS", "wide.csv"),
        ("RUNS", "list.txt"),
        ("FILES", "a"),
        ("FOLDER_DEPTH", "a"),
    ],
)
def test_input_past_a_limit_is_refused(folder, monkeypatch, limit, pattern):
    folder.curve("a/b/c/d/seed_0.csv", 0)
    folder.write("list.txt", "1\n2\n3\n")
    folder.write("wide.csv", "step,reward,seed\n1,2,3\n")
    monkeypatch.setattr(limits, limit, 2)
    assert "the limit of" in folder.refusal(pattern)


def test_the_size_limit_applies_after_decompression(folder, monkeypatch):
    folder.write("a.csv.gz", gzip.compress(b"step,reward\n" + b" " * 100_000))
    monkeypatch.setattr(limits, "TEXT_BYTES", 10_000)
    assert "larger than the limit" in folder.refusal("a.csv.gz")


def test_a_run_folder_with_no_log_is_named_whatever_it_is_called(folder):
    for level, name in enumerate(["brave-fox", "calm-owl"]):
        folder.curve(f"runs/{name}/train/log.csv", level)
        (folder.root / "runs" / name / "videos").mkdir()
    (folder.root / "runs" / "lost-elk").mkdir()
    assert "perhaps missing seeds: runs/lost-elk." in folder.notes("runs")


@pytest.mark.parametrize(
    ("content", "seeds", "place"),
    [
        ("seed,score\n0,5\n1,7\nMean,6\nStd. dev,1\n", {"task": ["0", "1"]}, "a.csv:4; a.csv:5"),
        ("task,seed_0,seed_1\nrun,1,3\nAverage,1,3\n", {"run": ["seed_0", "seed_1"]}, "a.csv:3"),
    ],
)
def test_a_row_of_means_is_neither_a_seed_nor_a_task(folder, content, seeds, place):
    folder.write("a.csv", content)
    assert folder.seeds("a.csv") == seeds
    assert f"such as a mean, not read: {place}." in folder.notes("a.csv")


def test_a_file_of_means_is_not_a_seed(folder):
    for level, name in enumerate(["seed_1", "seed_2", "mean"]):
        folder.curve(f"runs/{name}.csv", level)
    assert folder.seeds("runs") == {"task": ["1", "2"]}
    assert folder.seeds("runs/mean.csv") == {"task": ["mean"]}


@pytest.mark.parametrize("stray", ["summary", "aggregate"])
def test_a_file_with_no_seed_among_seeds_is_refused(folder, stray):
    for level, name in enumerate(["seed_1", "seed_2", stray]):
        folder.curve(f"runs/{name}.csv", level)
    assert f"runs/{stray}.csv names no seed, but runs/seed_1.csv does" in folder.refusal("runs")
    assert folder.seeds("runs/seed_{seed}.csv") == {"task": ["1", "2"]}


def test_the_one_run_without_a_number_is_counted_and_named(folder):
    for level, name in enumerate(["exp", "exp_2", "exp_3"]):
        folder.curve(f"runs/{name}/eval.csv", level)
    assert folder.seeds("runs") == {"task": ["exp", "exp_2", "exp_3"]}
    assert "not numbered like the other runs: runs/exp/eval.csv." in folder.notes("runs")
