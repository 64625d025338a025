"""Files from the real writers. `fixtures/make_fixtures.py` says how each was made."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from tensorboardX import SummaryWriter

FIXTURES = Path(__file__).parent / "fixtures"
SB3 = json.loads((FIXTURES / "sb3_expected.json").read_text())
EVALUATIONS = list(zip(SB3["evaluation_steps"], SB3["evaluation_means"], strict=True))
QUARTERS = [(step, step / 4) for step in range(100, 501, 100)]


@pytest.mark.parametrize(
    "name", ["", "evaluations.npz", "progress.csv", "progress.json", "events.out.tfevents.0"]
)
def test_every_log_of_one_sb3_run_gives_its_evaluations(folder, name):
    assert list(folder.read(FIXTURES / "sb3" / name).values()) == [EVALUATIONS]


def test_sb3_evaluations_keep_their_episodes(folder):
    assert folder.load(FIXTURES / "sb3").baseline["task"][0].returns.shape == (5, 4)


def test_monitor_files_merge_as_sb3_merges_them(folder):
    pattern = FIXTURES / "sb3" / "*.monitor.csv"
    episodes = list(zip(SB3["episode_steps"], SB3["episode_returns"], strict=True))
    assert list(folder.read(pattern).values()) == [episodes]
    assert "training episodes" in folder.notes(pattern)


def test_a_column_is_looked_for_in_the_other_logs_of_a_run(folder):
    (curve,) = folder.read(FIXTURES / "sb3", column="rollout/ep_rew_mean").values()
    assert [step for step, _ in curve] == [128, 256, 384, 512]


def test_a_seed_that_left_only_training_returns_is_neither_dropped_nor_mixed_in(folder):
    for seed in (0, 1):
        np.savez(folder.write(f"arm/{seed}/evaluations.npz", b""), timesteps=[1], results=[[seed]])
    shutil.copy(FIXTURES / "sb3" / "0.monitor.csv", folder.write("arm/2/monitor.csv", ""))
    assert "arm/2/monitor.csv has scores from training" in folder.refusal("arm")


def test_successes_beside_returns_need_a_choice(folder):
    arrays = {"timesteps": [1], "results": [[3.0, 5.0]], "successes": [[True, False]]}
    np.savez(folder.root / "evaluations.npz", **arrays)
    assert "results, successes. Pick one with --column" in folder.refusal("evaluations.npz")
    assert list(folder.read("evaluations.npz", column="successes").values()) == [[(1, 0.5)]]


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_an_archive_is_never_unpickled(folder):
    trap = np.array([Trap(folder.root / "sprung")], dtype=object)
    np.savez(folder.root / "a.npz", timesteps=[1], results=trap)
    assert "not plain arrays" in folder.refusal("a.npz")
    assert not (folder.root / "sprung").exists()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"weights": [1]}, "has the arrays weights"),
        ({"timesteps": [1, 2], "results": [[1]]}, "each timestep needs one row"),
        ({"timesteps": [], "results": []}, "no data"),
        ({"timesteps": [1], "results": ["a"]}, "not numbers"),
    ],
)
def test_an_archive_of_something_else_is_refused(folder, arrays, message):
    np.savez(folder.root / "a.npz", **arrays)
    assert message in folder.refusal("a.npz")


@pytest.mark.parametrize("name", ["torch_events", "tensor_events"])
def test_scalars_are_found_among_images_and_histograms(folder, name):
    assert list(folder.read(FIXTURES / name).values()) == [QUARTERS]


def test_a_double_keeps_its_precision(folder):
    (curve,) = folder.read(FIXTURES / "torch_events", column="double").values()
    assert curve[0] == (100, 100 / 3)


def write_events(path, steps, suffix="", tag="charts/episodic_return"):
    with SummaryWriter(str(path), filename_suffix=suffix) as writer:
        for step in steps:
            writer.add_scalar(tag, step / 4, step)
            if step % 1000 == 0:
                writer.add_scalar("global_step", step, step)


def test_a_long_curve_is_not_sampled(folder):
    write_events(folder.root / "run", range(10_050))  # TensorBoard keeps 10,000
    assert list(folder.read("run").values()) == [[(step, step / 4) for step in range(10_050)]]


def test_the_event_files_of_one_folder_are_one_run(folder):
    write_events(folder.root / "run", (100, 200, 300), ".a")
    write_events(folder.root / "run", (400, 500), ".b")
    assert list(folder.read("run").values()) == [QUARTERS]


def test_an_unknown_tag_is_offered(folder):
    write_events(folder.root / "run", (1, 2), tag="perf/gain")
    assert "perf/gain. Pick the score with --column" in folder.refusal("run")


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("events.out.tfevents.0", lambda data: data[:-3], "the event file is truncated"),
        ("events.out.tfevents.0", lambda data: data[:-6] + b"\1" + data[-5:], "is damaged"),
        ("events.out.tfevents.0", lambda data: b"", "no data"),
        ("evaluations.npz", lambda data: data[:-30], "truncated"),
        ("0.monitor.csv", lambda data: data[: data.rindex(b",")], "truncated"),
    ],
)
def test_a_damaged_file_is_refused(folder, name, damage, message):
    folder.write(name, damage((FIXTURES / "sb3" / name).read_bytes()))
    refusal = folder.refusal(name)
    assert refusal.startswith(name)
    assert message in refusal
