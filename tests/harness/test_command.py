import shlex
import sys

import pytest

from levergate import Command, LevergateError
from levergate.command_files import files_of

TRAINER = """
import argparse, os, random, sys
from model import LEVEL

parser = argparse.ArgumentParser()
defaults = dict(task="", seed=0, out="", gain=0.0, steps=100, every=10, episodes=1, fault="")
for name, default in defaults.items():
    parser.add_argument(f"--{name}", type=type(default), default=default)
o = parser.parse_args()
with open("runs.txt", "a") as file:
    file.write(f"{o.gain} {o.task.replace(' ', '_') or '-'} {o.seed}\\n")
assert os.listdir(o.out) == []
if o.fault == "exit":
    sys.exit("out of luck")
if o.fault == "silent":
    sys.exit()
random.seed(0 if o.fault == "unseeded" else o.seed)
last = o.steps - o.every * (o.fault == "short" and o.seed == 3)
with open(f"{o.out}/eval.csv", "w") as file:
    print("step,reward", file=file)
    for step in range(o.every, last + 1, o.every):
        for _ in range(o.episodes):
            score = "nan" if o.fault == "nan" and o.seed == 0 else LEVEL + o.gain + random.random()
            print(step, 0 if o.fault == "zero" else score, sep=",", file=file)
"""
PYTHON = shlex.quote(sys.executable)


def command(flags="", options=""):
    return f"Command('{PYTHON} -S train.py --seed {{seed}} --out={{out}} {flags}', {options})"


@pytest.fixture
def gate(campaign):
    campaign.write("train.py", TRAINER)
    campaign.write("model.py", "LEVEL = 100")

    def write(name, flags, shared="", options="", tasks="()", **rest):
        arms = {"baseline": shared, "candidate": f"{shared} {flags}"}
        arms = {arm: command(each, options) for arm, each in arms.items()}
        campaign.gate(name, **arms, tasks=tasks, **rest)

    return write


def test_a_command_is_registered_cached_stopped_early_and_recorded(campaign, gate):
    gate("ours", "--gain 50", seeds=(5, 10))
    assert campaign.run().ret == 0
    assert campaign.run("--gate-record").ret == 0
    row = campaign.rows()["ours"]
    assert (row["verdict"], row["seeds"], row["post_hoc"], row["recorded"]) == (
        "win",
        5,
        False,
        True,
    )
    assert row["final"]["overall"]["difference"] == pytest.approx(50)
    assert row["compute"]["task"]["candidate"]["steps"] == 100
    assert row["arms"]["baseline"].startswith("Command('{python} -S train.py")
    assert "their FLOPs are unknown" in row["notes"][-1]
    assert len(campaign.runs()) == 12
    assert (campaign.run().ret, campaign.rows()["ours"]) == (0, row)


def test_no_shell_reads_a_task_name_and_the_command_runs_from_the_campaigns_folder(
    campaign, gate, monkeypatch
):
    gate("ours", "--gain 50", "--task {task}", tasks="['a b; touch {seed}', '$(id)']", seeds=4)
    monkeypatch.chdir(campaign.root / "gates")
    assert campaign.pytester.runpytest_subprocess(".").ret == 0
    assert {run[1] for run in campaign.runs()} == {"a_b;_touch_{seed}", "$(id)"}


def test_an_edit_to_a_module_that_the_script_imports_is_an_edit_to_the_plan(campaign, gate):
    gate("ours", "--gain 50")
    campaign.run()
    campaign.write("model.py", "LEVEL = 50 * 2")
    assert (campaign.run().ret, len(campaign.seeds_spent())) == (0, 10)
    campaign.write("model.py", "LEVEL = 90")
    campaign.run().stdout.fnmatch_lines(["*plan was edited*(model.py changed; its pilot run is*"])


def test_pilots_that_only_score_zero_neither_kill_a_command_nor_vouch_for_an_edit(campaign, gate):
    gate("sparse", "--gain 50", "--fault zero")
    campaign.run()
    assert campaign.rows()["sparse"]["seeds"] == 5
    campaign.write("model.py", "LEVEL = 90")
    campaign.run().stdout.fnmatch_lines(["*plan was edited*"])


def test_each_way_for_a_command_to_go_wrong_has_its_own_error(campaign, gate):
    cases = {
        "exit": ("--fault exit", "The command failed (exit status 1)."),
        "silent": ("--fault silent", "The command wrote no log in"),
        "short": (
            "--gain 9 --fault short",
            "seed 3: the run is incomplete. Its log ends at step 90",
        ),
        "longer": ("--steps 200", "unmatched on task: steps 100 against 200"),
        "denser": ("--every 5", "unmatched on task: evaluations 10 against 20"),
        "diverges": ("--gain 9 --fault nan", "diverged"),
    }
    for name, (flags, _) in cases.items():
        gate(name, flags)
    gate("episodes", "--episodes 8", "--episodes 3", "average_repeats=True")
    gate("unseeded", "--gain 50", "--fault unseeded")
    gate("ignored", "--task x")
    gate("floored", "--gain 9 --fault nan", options="scores=ScoreRange(0, 200)")
    campaign.gate("absent", baseline=command(), candidate="Command('trian {seed} {out}')", tasks=())
    gate("tasks", "--gain 1", tasks="['a', 'b']")
    assert "Traceback" not in campaign.run().stdout.str()
    rows = campaign.rows()
    for name, (_, message) in cases.items():
        assert rows[name]["verdict"] == "error" and message in rows[name]["reason"]
    assert "out of luck" in rows["exit"]["reason"]
    assert "episodes in each evaluation 3 against 8" in rows["episodes"]["reason"]
    assert "trian cannot be run" in rows["absent"]["reason"]
    assert "each command must pass {task} on" in rows["tasks"]["reason"]
    assert "Does the trainer use {seed}?" in rows["unseeded"]["reason"]
    assert rows["ignored"]["verdict"] == "killed"
    assert rows["floored"]["final"]["tasks"]["task"]["scores"]["candidate"][0] == 0


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("train --out {out}", "must pass {seed} on"),
        ("train {seed} '{out}", "No closing quotation"),
        ("cd src && train {seed} {out}", "no shell runs it, so && would do nothing"),
        ("LR=1 train {seed} {out}", "no shell runs it, so LR= would do nothing"),
    ],
)
def test_a_template_that_cannot_work_is_refused(template, message):
    with pytest.raises(LevergateError, match=message):
        Command(template)


def test_a_commands_files_are_those_it_names_those_they_import_and_its_sources(campaign):
    for name, text in {
        "pkg/__init__.py": "",
        "pkg/run.py": "import os\nfrom . import nets\nfrom pkg.deep.x import y",
        "pkg/nets.py": "",
        "pkg/deep/x.py": "",
        "pkg/unused.py": "",
        "conf/a.yaml": "lr: 1",
        "data/more/b.txt": "",
    }.items():
        campaign.write(name, text)
    words = [sys.executable, "-m", "pkg.run", "--config=conf/a.yaml", "x" * 5000]
    assert set(files_of(words, ["data"], campaign.root)) == {
        *("pkg/__init__.py", "pkg/run.py", "pkg/nets.py", "pkg/deep/x.py"),
        *("conf/a.yaml", "data/more/b.txt"),
    }
    with pytest.raises(LevergateError, match=r"sources: src/\*.py matches no file"):
        files_of(words, ["src/*.py"], campaign.root)


def test_a_wrapper_script_and_a_src_folder_are_followed(campaign):
    for name, text in {
        "scripts/run.sh": 'cd "$(dirname "$0")"\nsh inner.sh "$@" > progress.txt',
        "scripts/inner.sh": "python ../train.py --config $ROOT/conf/a.yaml",
        "train.py": "from mine import agent",
        "src/mine/agent.py": "",
        "conf/a.yaml": "",
        "progress.txt": "",
    }.items():
        campaign.write(name, text)
    assert set(files_of(["sh", "scripts/run.sh"], [], campaign.root)) == {
        *("scripts/run.sh", "scripts/inner.sh", "train.py", "src/mine/agent.py", "conf/a.yaml")
    }
