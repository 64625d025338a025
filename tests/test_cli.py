import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from scipy.stats import ttest_ind

from levergate.cli import main

# Final returns on PandaPickCubeOrientation, as published by SuuTTT/tdmpc-glass.
VANILLA = [1180.7, 1351.3, 767.4, 1443.1, 903.7]
JUMPY = [2165.8, 2549.7, 1803.4, 2309.3, 1896.5]


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    """Curves that reach those finals at step 80 of 100, beside a second evaluator's."""
    monkeypatch.chdir(tmp_path)
    for arm, finals in {"vanilla": VANILLA, "jumpy": JUMPY}.items():
        (tmp_path / f"{arm}.txt").write_text("".join(f"{final}\n" for final in finals))
        (tmp_path / "runs" / "pick" / arm).mkdir(parents=True)
        for seed, final in enumerate(finals):
            rows = [
                f"{step},{final * min(step / 80, 1) / share},{evaluator}\n"
                for step in range(10, 101, 10)
                for evaluator, share in (("mppi", 1), ("pi", 2))
            ]
            path = tmp_path / "runs" / "pick" / arm / f"seed_{seed}.csv"
            path.write_text("step,reward,eval_type\n" + "".join(rows))


LISTS = ("vanilla.txt", "jumpy.txt")
CURVES = ("runs/{task}/vanilla", "runs/{task}/jumpy")


@pytest.fixture
def compare(capsys):
    def run(*arguments):
        assert main(["compare", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run


def test_the_json_holds_each_measure_at_top_level(compare):
    row = compare(*CURVES, "--where", "eval_type=mppi")
    assert (row["verdict"], row["post_hoc"], row["seeds"]) == ("win", True, 5)
    fields = {"baseline", "candidate", "n_baseline", "n_candidate", "difference", "low", "high"}
    for measure in ("peak", "final"):
        assert row[measure]["overall"].keys() >= fields | {"verdict"}
        assert row[measure]["tasks"]["pick"].keys() >= fields | {"verdict"}
    final, welch = row["final"]["overall"], ttest_ind(JUMPY, VANILLA, equal_var=False)
    assert final["difference"] == pytest.approx(1015.7)
    assert [final["low"], final["high"]] == pytest.approx(welch.confidence_interval(), abs=0.1)


def test_the_table_shows_seeds_notes_and_a_post_hoc_verdict(capsys):
    assert main(["compare", *CURVES, "--where", "eval_type=mppi"]) == 0
    out = capsys.readouterr().out
    for expected in ("+1015.7", "2549.7", "eval_type is 'pi': 100", "WIN (post hoc)"):
        assert expected in out


def test_the_plain_maximum_stands_under_the_peak(capsys):
    assert main(["compare", *CURVES, "--where", "eval_type=mppi"]) == 0
    (line,) = (line for line in capsys.readouterr().out.splitlines() if "plain maximum" in line)
    assert line.split()[2:] == ["1129.2", "2144.9", "+1015.7"]


def test_an_uncalibrated_verdict_says_so_on_its_last_line(capsys):
    assert main(["compare", *LISTS, "--method", "percentile"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("WIN (post hoc, uncalibrated)")


@pytest.mark.parametrize(("content", "status"), [("title\nscore\n1\n2\n3\n", 0), ("", 2)])
def test_a_file_name_cannot_send_codes_to_the_terminal(tmp_path, capsys, content, status):
    name = "ours\x1b[2J\x07.csv"
    (tmp_path / name).write_text(content)
    assert main(["compare", "vanilla.txt", name]) == status
    printed = "".join(capsys.readouterr())
    assert "ours\\x07.csv" in printed
    assert not {"\x1b", "\x07"} & set(printed)


def test_final_scores_alone_give_one_table(capsys):
    assert main(["compare", *LISTS]) == 0
    assert capsys.readouterr().out.count("+1015.7") == 1


def test_a_verdict_against_the_candidate_also_exits_zero(compare):
    row = compare(*reversed(LISTS))
    assert (row["verdict"], row["passed"]) == ("harmful", False)


def test_the_percentile_method_gives_the_published_interval_and_is_marked(compare):
    final = compare(*LISTS, "--method", "percentile")["final"]
    assert [final["overall"]["low"], final["overall"]["high"]] == pytest.approx([685, 1344], abs=15)
    assert final["calibrated"] is False


@pytest.mark.parametrize(
    ("margin", "points"), [("0.2", 225.85), ("20%", 225.85), ("1.5x", 564.62), ("50pts", 50)]
)
def test_a_margin_is_a_share_a_ratio_or_points(compare, margin, points):
    found = compare(*LISTS, "--margin", margin)["final"]["overall"]["margin"]
    assert found == pytest.approx(points, abs=0.01)


def test_a_flag_for_one_arm_overrides_the_shared_one(compare):
    row = compare(*CURVES, "--where", "eval_type=mppi", "--candidate-where", "eval_type=pi")
    final = row["final"]["overall"]
    assert [final["baseline"], final["candidate"]] == pytest.approx([1129.24, 2144.94 / 2])


def test_the_budget_moves_the_final_window(compare):
    row = compare(*CURVES, "--where", "eval_type=mppi", "--budget", "0.04k")
    assert row["budgets"] == {"pick": 40}
    assert row["final"]["overall"]["baseline"] == pytest.approx(1129.24 / 2)


@pytest.mark.parametrize(
    "flags",
    [["--floor", "-21"], ["--range", "-21", "3000"], ["--task-range", "task", "-21", "3e3"]],
)
def test_a_diverged_seed_takes_the_floor(tmp_path, compare, flags):
    (tmp_path / "jumpy.txt").write_text("2000\nnan\n2100\n")
    assert compare(*LISTS, *flags)["final"]["tasks"]["task"]["scores"]["candidate"][1] == -21


def test_the_page_is_written_beside_the_json(tmp_path, compare):
    compare(*CURVES, "--where", "eval_type=mppi", "--html", "out/report.html")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "runs/{task}/jumpy" in page
    assert "--where eval_type=mppi --html out/report.html" in page
    assert "post hoc" in page.lower()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "COMMAND"),
        (["compare", "vanilla.txt"], "CANDIDATE"),
        (["compare", "vanilla.txt", "nowhere"], "nowhere: no such file"),
        (["compare", "vanilla.txt", "diverged.txt"], "diverged.txt:2 diverged"),
        (["compare", "vanilla.txt", "diverged.txt"], "--floor"),
        (["compare", *CURVES], "--where eval_type="),
        (["compare", *CURVES, "--where", "mppi"], "COLUMN=VALUE"),
        (["compare", *CURVES, "--where", "a=1", "--where", "a=2"], "twice"),
        (["compare", *LISTS, "--budget", "soon"], "500k"),
        (["compare", *LISTS, "--margin", "50"], "50pts"),
        (["compare", *LISTS, "--margin=-0.1"], "-0.1"),
        (["compare", *LISTS, "--range", "5", "1"], "low <"),
        (["compare", *LISTS, "--floor", "nan"], "not a finite number"),
        (["compare", *LISTS, "--task-range", "walk", "0", "1"], "no task 'walk'"),
        (["compare", *LISTS, "--html", "runs"], "--html runs"),
        (["compare", *LISTS, "--html", "jumpy.txt"], "would overwrite"),
    ],
)
def test_bad_input_exits_two_with_one_line(tmp_path, capsys, arguments, message):
    (tmp_path / "diverged.txt").write_text("1\ninf\n2\n")
    assert main(arguments) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_init_lists_its_files_and_the_next_command(tmp_path, capsys):
    assert main(["init", "my campaign"]) == 0
    out = capsys.readouterr().out
    written = [line.removeprefix("wrote ") for line in out.splitlines() if line.startswith("wrote")]
    assert written
    assert all((tmp_path / path).is_file() for path in written)
    assert out.endswith("cd 'my campaign' && pytest gates/\n")
    assert main(["init", "my campaign"]) == 2


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], text=True, check=False, **options)


def test_the_version_is_the_package_s():
    result = python("-m", "levergate", "--version", capture_output=True)
    assert result.stdout == f"levergate {version('levergate')}\n"


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["compare", "--help"], {"numpy", "pytest", "levergate.report"}),
        (["compare", *LISTS], {"jax", "worldmodels", "pandas", "pytest", "google.protobuf"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    result = python("-X", "importtime", "-m", "levergate", *arguments, capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert (result.returncode, "levergate.cli" in imported) == (0, True)
    assert not imported & unwanted


def test_a_closed_pipe_is_not_a_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    result = python("-m", "levergate", "compare", *LISTS, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")
