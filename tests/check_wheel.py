"""The wheel, in a new environment outside the checkout. `make check-wheel` runs this file."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
UNRELATED_TEST = """
import json, sys
from pathlib import Path

def test_what_pytest_has_loaded(pytestconfig):
    found = {"modules": sorted(sys.modules), "options": sorted(vars(pytestconfig.option))}
    Path("loaded.json").write_text(json.dumps(found))
"""
LEVER_PACKAGE = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "their-idea"
version = "1"

[project.entry-points."levergate.levers"]
slow_latent = "their_idea:SmoothLatent"
"""


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


class Environment:
    """A virtual environment that starts empty."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.bin = folder / "bin"
        self.libraries = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))

    def install(self, requirement):
        pip("--python", self.bin / "python", "install", "--no-compile", requirement)

    def run(self, program, *arguments, cwd):
        # PYTHONPATH could lend it the checkout, and bytecode is left for Python to write.
        variables = {name: it for name, it in os.environ.items() if not name.startswith("PYTHON")}
        command = [self.bin / program, *arguments]
        return subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)

    def output(self, *command, cwd):
        done = self.run(*command, cwd=cwd)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def unrelated_suite(environment, folder):
    """What a passing run of somebody else's tests loads, and the files that it leaves."""
    (folder / "test_other.py").write_text(UNRELATED_TEST)
    environment.output("pytest", cwd=folder)
    return json.loads((folder / "loaded.json").read_text()), {it.name for it in folder.iterdir()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("environment"))


@pytest.fixture(scope="module")
def suite_before(environment, tmp_path_factory):
    environment.install("pytest")
    return unrelated_suite(environment, tmp_path_factory.mktemp("before"))


@pytest.fixture(scope="module")
def base(environment, suite_before, wheel):
    """With no extra."""
    environment.install(wheel)
    return environment


@pytest.fixture
def with_train_libraries(base):
    """Borrows ours, which take minutes to install. The wheel's code comes first on the path."""
    (link := base.libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    yield base
    link.unlink()


def test_the_wheel_holds_every_file_of_the_two_packages_and_no_other(wheel):
    sources = {
        str(path.relative_to(ROOT))
        for package in ("levergate", "worldmodels")
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == sources


def test_the_base_install_brings_no_jax(base, tmp_path):
    assert "No module named 'jax'" in base.run("python", "-c", "import jax", cwd=tmp_path).stderr


def test_an_unrelated_suite_loads_and_leaves_nothing_more(suite_before, base, tmp_path):
    assert unrelated_suite(base, tmp_path) == suite_before


def test_the_base_install_compares_and_writes_its_page(base, tmp_path):
    np.savetxt(tmp_path / "theirs.txt", [98, 99, 100, 101, 102])
    np.savetxt(tmp_path / "ours.txt", [148, 149, 150, 151, 152])
    command = "levergate", "compare", "theirs.txt", "ours.txt", "--json", "--html=page.html"
    final = json.loads(base.output(*command, cwd=tmp_path))["final"]["overall"]
    assert (final["difference"], final["verdict"]) == (50, "win")
    assert "<svg" in (tmp_path / "page.html").read_text()


def test_the_base_install_probes(base, tmp_path):
    draw = np.random.default_rng(0).standard_normal
    latent = draw((12, 30, 4))
    np.savez(tmp_path / "rollouts.npz", latent=latent, value=latent[..., 0], reward=draw((12, 30)))
    result = json.loads(base.output("levergate", "probe", "rollouts.npz", "--json", cwd=tmp_path))
    assert result["c1"]["passed"] and result["c1"]["r2"] == pytest.approx(1, abs=0.01)


def test_a_new_campaign_without_jax_asks_for_the_train_extra(base, tmp_path):
    base.output("levergate", "init", ".", cwd=tmp_path)
    done = base.run("pytest", "gates/", cwd=tmp_path)
    assert done.returncode and "train extra" in done.stdout + done.stderr


def test_a_new_campaign_trains_a_lever_from_another_package(with_train_libraries, tmp_path):
    installed, package, campaign = with_train_libraries, tmp_path / "package", tmp_path / "campaign"
    installed.output("levergate", "init", campaign, cwd=tmp_path)
    package.mkdir()
    (package / "pyproject.toml").write_text(LEVER_PACKAGE)
    (campaign / "levers" / "smooth_latent.py").rename(package / "their_idea.py")
    installed.install(package)
    where = "import levergate, worldmodels; print(*levergate.__path__, *worldmodels.__path__)"
    assert (
        installed.output("python", "-c", where, cwd=campaign).count(str(installed.libraries)) == 2
    )

    done = installed.run("pytest", "gates/test_standard.py", "--gate-profile=debug", cwd=campaign)

    assert (campaign / "reports" / "ledger.json").exists(), done.stdout + done.stderr
    (row,) = json.loads((campaign / "reports" / "ledger.json").read_text())["levers"]
    assert (row["name"], row["seeds"]) == ("slow_latent", 3), done.stdout
    assert row["verdict"] in ("null", "inconclusive")  # debug agents do not learn
    assert "Latents that change slowly" in (campaign / "reports" / "index.html").read_text()
