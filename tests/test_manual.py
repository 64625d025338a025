"""Runs the examples in the README and the manual, as they are written there."""

import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from levergate.scaffold import init_campaign

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
STAND_IN_TRAINER = """
import sys
given = dict(zip(sys.argv[1::2], sys.argv[2::2]))
score = 100 + int(given["--seed"]) % 5 + 50 * ("--rate" in given)
rows = "".join(f"{step},{score + step}\\n" for step in range(1, 11))
open(given["--out"] + "/eval.csv", "w").write("step,reward\\n" + rows)
"""
# What each example starts with, and how it is run. `.ci/run` makes, and `check_wheel.py` installs.
IN_PYTHON = (
    "from levergate import",
    "from levergate.stats",
    "import numpy",
    "from levergate.probes",
)
ON_LOGS = ("levergate compare", "printf", "cat > finals")
IN_A_CAMPAIGN = ("# levers/", "# gates/", "    @diagnostic", "@pytest.mark", "pytest gates/")
BY_THEMSELVES = ("levergate export", "from pathlib")
NOT_HERE = (
    "make ",
    "source ",
    "pip ",
    "levergate init",
    "python -m benchmarks",
    "python benchmarks",
)
NEEDS_TORCH = ("# train.py",)


def examples(starts, page=None):
    return [
        code
        for name in ([page] if page else PAGES)
        for code in re.findall(r"```(?:python|sh)\n(.*?)```", PAGES[name].read_text(), re.DOTALL)
        if code.startswith(starts)
    ]


def first_line(code):
    return code.partition("\n")[0][:40]


def shell(code, cwd, **variables):
    """A gate that fails gives 1, which ends nothing."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = f'set -e\npytest() {{ command pytest "$@" || [ $? = 1 ]; }}\n{code}'
    variables = os.environ | {"PATH": path} | variables
    done = subprocess.run(
        ["bash", "-c", script], cwd=cwd, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def save(code, folder):
    path = folder / first_line(code).removeprefix("# ")
    path.parent.mkdir(exist_ok=True)
    path.write_text(code)
    return path


def rows(folder):
    ledger = json.loads((folder / "reports" / "ledger.json").read_text())
    return {row["name"]: row for row in ledger["levers"]}


def rollouts():
    latent, reward = np.split(np.random.default_rng(0).normal(size=(12, 60, 7)), [6], axis=-1)
    return {"latent": latent, "value": latent[..., 0], "reward": reward[..., 0]}


def test_no_example_is_left_out():
    known = IN_PYTHON + ON_LOGS + IN_A_CAMPAIGN + BY_THEMSELVES + NOT_HERE + NEEDS_TORCH
    assert examples(known) == examples("")


@pytest.mark.parametrize("page", PAGES)
def test_every_link_within_the_project_leads_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page].read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = PAGES[page].parent / file if file else PAGES[page]
        assert path.exists(), file
        headings = re.findall(r"^#+ (.*)", path.read_text() if anchor else "", re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]
        assert anchor in ("", *anchors), file


@pytest.mark.parametrize("code", examples(IN_PYTHON), ids=first_line)
def test_python_prints_what_its_comments_say(code):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, rollouts())
    assert printed.getvalue().splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)


@pytest.mark.parametrize("code", examples(ON_LOGS), ids=first_line)
def test_commands_on_logs_reach_a_verdict(code, tmp_path):
    export = ["run,step,reward"]
    for arm, level in {"vanilla": 500, "baseline": 500, "ours": 800, "jumpy": 800}.items():
        for seed in range(5):
            curve = [f"{50_000 * n},{level + 7 * seed + n}" for n in range(1, 11)]
            by_planner = [f"{row},{it}" for it in ("mppi", "jumpy") for row in curve]
            export += [f"{arm[:4]}-{seed},{row}" for row in curve]
            logs = {"runs": ["step,reward", *curve], "raw": ["step,reward,eval_type", *by_planner]}
            for folder, lines in logs.items():
                (place := tmp_path / folder / "walk" / arm).mkdir(parents=True, exist_ok=True)
                (place / f"seed_{seed}.csv").write_text("\n".join(lines))
    (tmp_path / "export.csv").write_text("\n".join(export))
    np.savez(tmp_path / "rollouts.npz", **rollouts())
    assert "win" in shell(code, tmp_path).lower()


def test_the_lever_its_gates_and_the_study_train_as_the_manual_joins_them(tmp_path):
    init_campaign(tmp_path)
    (lever,), (diagnostic,) = (examples(it, "levers") for it in ("# levers/", "    @diagnostic"))
    imports = "import Lever, Rollout"
    save(f"{lever}\n{diagnostic}".replace(imports, f"{imports}, Trained, diagnostic"), tmp_path)
    (gates,), (study,) = examples("# gates/", "gates"), examples("# gates/", "criterion")
    save(gates + examples("@pytest.mark", "criterion")[0], tmp_path)
    save(study.replace("ReacherEasy", "CartpoleSwingup"), tmp_path)  # which is compiled already

    commands = examples("pytest gates/", "levers")[0] + "pytest gates/test_reacher.py"
    shell(commands, tmp_path, PYTEST_ADDOPTS="--gate-profile=debug")

    found = rows(tmp_path)
    checks = {it["name"]: it["outcome"] for it in found["smooth_latent"]["checks"]}
    assert checks["test_lever_is_live"] == "passed"
    assert not {"error", "not run"} & set(checks.values())
    assert found["smooth_latent"]["pilot"]["CartpoleSwingup"]["baseline"]["latent_speed"] > 0
    assert found["reacher"]["seeds"] == 3


def test_a_command_is_piloted_priced_registered_recorded_and_exported(tmp_path):
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["levergate.plugin"]')
    (tmp_path / "train.py").write_text(STAND_IN_TRAINER)
    gate = save(examples("# gates/", "commands")[0], tmp_path)
    gate.rename(gate.with_name("test_smooth_latent.py"))
    life, amendment = examples("pytest gates/", "registration")

    shell(life + amendment, tmp_path)

    row = rows(tmp_path)["smooth_latent"]
    assert (row["verdict"], row["recorded"], row["post_hoc"]) == ("win", True, False)


def test_the_recorded_ledger_is_judged_with_no_training_and_exported(tmp_path):
    generated = shutil.ignore_patterns("ledger.json", "index.html")
    for folder in ("gates", "levers", "reports"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=generated)
    shutil.copy(ROOT / "conftest.py", tmp_path)
    evidence, recorded = ROOT / "reports" / "evidence" / "laptop", {}
    for path in sorted(evidence.rglob("record.json"), key=lambda it: (len(it.parts), it)):
        recorded[path.relative_to(evidence).parts[0]] = json.loads(path.read_text())["verdict"]

    output = shell(
        examples("pytest gates/", "results")[0] + examples("levergate export")[0], tmp_path
    )

    assert not re.search(r"\d+ (failed|error)", output)
    assert {name: row["verdict"] for name, row in rows(tmp_path).items()} == recorded
    assert not list(tmp_path.glob(".levergate/runs/*"))
    assert all(name in (tmp_path / "ledger.csv").read_text() for name in recorded)


def test_a_checkpoint_is_trained_and_probed_from_python(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(examples("from pathlib")[0].replace('"laptop"', '"debug"'), {})
    verdict = capsys.readouterr().out.splitlines()[-1]
    assert verdict in ("headroom", "no structure", "wrong structure", "inconclusive")
    assert (tmp_path / "run" / "checkpoint.npz").exists()
