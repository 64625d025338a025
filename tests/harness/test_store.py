"""The store's files, and `levergate store`."""

import json
import os
import time
from contextlib import closing
from pathlib import Path

import pytest
from toy import Knob
from walker import HALFWAY, STAGES, Walker, jobs_for, stages, train, walk

from levergate import LevergateError
from levergate.arm import Run
from levergate.cli import main
from levergate.inventory import free, take_stock
from levergate.local import LocalRunner
from levergate.sources import digest
from levergate.store import Store


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Store(tmp_path / ".levergate")


@pytest.fixture
def runner(store):
    with closing(LocalRunner(store, 1)) as runner:
        yield runner


@pytest.fixture
def slots(store):
    """Each has a checkpoint of 1,000 bytes, in a folder as a trainer might leave it."""
    made = {}
    for name, profile, arm in (
        ("old", "laptop", "Toy()"),
        ("new", "laptop", "Toy()"),
        ("unfinished", "laptop", "Toy()"),
        ("damaged", "laptop", "Toy(Knob())"),
        ("debug", "debug", "Toy()"),
    ):
        identity = {"profile": profile, "arm": arm, "task": "north"}
        slot = made[name] = store.slot(digest(name), identity)
        slot.label()
        (slot.folder / "out").mkdir()
        (slot.folder / "out" / "model").write_bytes(bytes(1000))
        if name != "unfinished":
            slot.save(Run([[1.0]]))
    made["damaged"].run_file.write_text("{")
    os.utime(made["old"].run_file, (time.time() - 10 * 86_400,) * 2)
    return made


def ask(capsys, *arguments):
    assert main(["store", "--json", *arguments]) == 0
    return json.loads(capsys.readouterr().out)


def on_disk(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_the_listing_counts_runs_by_profile_arm_and_task(store, slots, capsys):
    with slots["new"].claim():
        groups = ask(capsys)["groups"]
    keys = "profile", "arm", "runs", "unfinished", "running", "damaged", "checkpoint_bytes"
    assert [tuple(group[key] for key in keys) for group in groups] == [
        ("debug", "Toy()", 1, 0, 0, 0, 1000),
        ("laptop", "Toy()", 1, 1, 1, 0, 3000),
        ("laptop", "Toy(Knob())", 0, 0, 0, 1, 1000),
    ]
    assert sum(group["bytes"] for group in groups) == on_disk(store.folder)


def test_freeing_only_says_what_it_would_do_until_confirmed(store, slots, capsys):
    before = on_disk(store.folder)
    assert main(["store", "--free", "checkpoints"]) == 0
    assert "Would free 3 kB: the checkpoints of 3 runs. Add --yes" in capsys.readouterr().out
    assert on_disk(store.folder) == before
    finished = slots["old"].run_file.stat().st_mtime_ns
    assert ask(capsys, "--free", "checkpoints", "--yes")["freed"] == 3000
    assert on_disk(store.folder) == before - 3000
    assert (slots["unfinished"].folder / "out" / "model").exists()
    assert slots["old"].run_file.stat().st_mtime_ns == finished


@pytest.mark.parametrize(
    ("selection", "gone"),
    [
        (["--older-than", "7"], {"old"}),
        (["--profile", "debug"], {"debug"}),
        (["--arm", "Knob"], {"damaged"}),
        (["--state", "unfinished"], {"unfinished"}),
        (["--task", "south"], set()),
        ([], {"old", "unfinished", "damaged", "debug"}),
    ],
)
def test_only_the_selected_runs_are_freed_and_never_one_in_progress(slots, capsys, selection, gone):
    with slots["new"].claim():
        ask(capsys, "--free", "runs", "--yes", *selection)
    assert {name for name, slot in slots.items() if not slot.folder.exists()} == gone


def test_a_run_taken_up_after_the_listing_is_spared(store, slots):
    (item,) = (it for it in take_stock(store) if it.state == "unfinished")
    with slots["unfinished"].claim():
        assert not free(item, whole=True)
    assert on_disk(item.slot.folder) == item.size


@pytest.mark.parametrize("name", ["unfinished", "damaged"])
def test_a_run_that_finishes_after_the_listing_is_spared(store, slots, name):
    os.utime(slots["damaged"].run_file, (0, 0))
    (item,) = (it for it in take_stock(store) if it.state == name)
    slots[name].save(Run([[2.0]]))
    assert not free(item, whole=True)
    assert slots[name].load().returns == [[2.0]]


def test_freeing_follows_no_link_and_leaves_what_is_not_a_run(store, slots, capsys):
    runs = store.folder / "runs"
    for folder in (outside := Path("outside").absolute(), runs / "notes"):
        folder.mkdir()
        (folder / "thesis").write_text("words")
    (runs / digest("link")).symlink_to(outside)
    (slots["old"].folder / "data").symlink_to(outside)
    ask(capsys, "--free", "runs", "--yes")
    assert {path.name for path in runs.iterdir()} == {"notes", digest("link")}
    assert all([*it.iterdir()] == [it / "thesis"] for it in (outside, runs / "notes"))


@pytest.mark.parametrize("message", ["has format 2", "cannot read"])
def test_a_run_that_cannot_be_read_here_is_not_freed_as_damaged(slots, capsys, message):
    path = slots["new"].run_file
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
    if message == "cannot read":  # permissions would not stop root
        path.unlink()
        path.symlink_to(path)
    assert main(["store", "--state=damaged", "--free=runs", "--yes"]) == 2
    assert message in capsys.readouterr().err
    assert (slots["new"].folder / "out" / "model").exists()


@pytest.mark.parametrize(("seed", "name"), [(0, "seed 0"), (1_000_000, "pilot seed 1000000")])
def test_only_a_pilots_seed_is_called_one(runner, seed, name):
    (job,) = jobs_for(runner, [seed], diagnosis="probes")
    assert str(job).endswith(f"north, {name}")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere is not a campaign"),
        (["--yes"], "--yes confirms --free"),
        (["--arm=", "--free=runs", "--yes"], "an empty text would select every run"),
        (["--older-than=-1"], "give a number of days"),
    ],
)
def test_a_bad_request_is_refused(slots, capsys, arguments, message):
    assert main(["store", *arguments]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:-20],
        lambda text: "[1]",
        lambda text: "\0" * len(text),
        lambda text: text.replace("123.5", "128.5"),
        lambda text: '{"format": 1, "run": 7}',
        lambda text: '{"format": 1, "run": {"scores": []}}',
    ],
)
def test_a_damaged_run_is_named_with_its_remedy(store, damage):
    slot = store.slot("key", {})
    slot.save(Run([[123.5, float("nan")]]))
    assert slot.load().returns[0][0] == 123.5
    slot.run_file.write_text(damage(slot.run_file.read_text()))
    with pytest.raises(LevergateError, match=r"^\.levergate/runs/key/run.json is damaged.*Delete"):
        slot.load()


def test_a_pilot_is_trained_again_only_when_a_new_diagnosis_finds_its_checkpoint_freed(runner):
    (job,) = train(runner, [0], diagnosis="first")
    finished = job.slot.run_file.stat().st_mtime_ns
    train(runner, [0], diagnosis="second")
    assert main(["store", "--free", "checkpoints", "--yes"]) == 0
    train(runner, [0], diagnosis="first")
    assert len(stages()) == STAGES
    train(runner, [0], diagnosis="third")
    train(runner, [0], diagnosis="fourth")
    assert len(stages()) == 2 * STAGES
    assert job.slot.run_file.stat().st_mtime_ns == finished


def test_a_run_that_kept_no_checkpoint_is_trained_again_once_to_be_diagnosed(runner):
    for diagnosis in (None, "first", "second"):
        (job,) = train(runner, [0], diagnosis=diagnosis)
    assert job.slot.load_diagnostics("second") == {"stages": STAGES}
    assert len(stages()) == 2 * STAGES


def test_a_pilot_that_stopped_while_it_was_trained_again_is_not_measured_halfway(runner):
    arm = Walker(Knob(fault="crash"))
    (job,) = jobs_for(runner, [0], arm, diagnosis="new")
    job.slot.save(Run(walk(0)))
    for _ in range(2):
        with pytest.raises(LevergateError, match="crashed"):
            runner.wait(runner.submit([job]))
    assert len(stages(stage=HALFWAY)) == 2
    assert not list(Path().rglob("diagnostics-*"))
