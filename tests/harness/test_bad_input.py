"""Each fault gets a short error that names its place, and the other levers get their verdicts."""

import pytest
from campaigns import STANDARD_GATES


def errors(campaign, *arguments):
    campaign.gate("good")
    result = campaign.run(*arguments)
    rows = campaign.rows()
    assert (result.ret, rows.pop("good")["verdict"]) == (1, "win")
    assert "failed" not in result.parseoutcomes()
    assert "Traceback" not in result.stdout.str()
    assert {row["verdict"] for row in rows.values()} == {"error"}
    return {name: row["reason"] for name, row in rows.items()}


def test_a_plugin_that_does_not_load(campaign):
    campaign.standard_gates()
    campaign.write("levers/missing.py", "import math\nimport nothing_here")
    campaign.write("levers/syntax.py", "def broken(:")
    campaign.write("levers/empty.py", "class Forgot: pass")
    campaign.write("levers/claimed.py", "1 / 0")
    campaign.gate("its_gate", head="import levers.claimed")
    found = errors(campaign)
    assert set(found) == {"missing", "syntax", "empty", "its_gate"}
    assert (
        found["missing"]
        == "levers/missing.py:2: ModuleNotFoundError: No module named 'nothing_here'"
    )
    assert found["syntax"].startswith("levers/syntax.py:1: SyntaxError")
    assert found["empty"].startswith("levers/empty.py defines no Knob")
    assert "levers/claimed.py:1: ZeroDivisionError" in found["its_gate"]


def test_a_bad_experiment_is_refused_before_it_trains(campaign):
    cases = {
        "task": ({"tasks": "['up']"}, "unknown task 'up'"),
        "twice": ({"tasks": "['east', 'east']"}, "east is listed twice"),
        "unordered": ({"tasks": "{'east', 'west'}"}, "give a list of task names"),
        "ungated": ({"tests": "def check_final(final): pass"}, "ungated has no gate"),
        "same": ({"candidate": "Toy()"}, "they are the same"),
        "two": ({"levers": "Knob(1), Knob(2)"}, "differ by more than one lever"),
        "budget": ({"levers": "Knob(steps=200)"}, "unmatched on north: steps 100 against 200"),
        "seeds": ({"seeds": (10, 5)}, "rising looks"),
        "class": ({"candidate": "Toy"}, "is not an arm"),
        "list": ({"levers": "Knob(gain=[1])"}, "a field holds a list"),
        "margin": ({"margin": -1}, "Margin -1"),
        "mark": ({"tests": "@pytest.mark.experiment('x')\ndef test_x(final): pass"}, "must name"),
    }
    for name, (options, _) in cases.items():
        campaign.gate(name, **options)
    found = errors(campaign)
    for name, (_, message) in cases.items():
        assert found[name].startswith(f"gates/test_{name}.py") and message in found[name]
    assert len(campaign.runs()) == 12  # those of the good lever


def test_a_run_that_crashes_raises_stops_short_or_always_diverges(campaign):
    for fault in ("crash", "raise", "short"):
        campaign.gate(fault, f"Knob(fault='{fault}')")
    campaign.gate("nan", "Knob(fault='always nan')")
    found = errors(campaign)
    assert found["nan"].startswith("toy.py: every pilot with Knob diverged")
    assert found["crash"].startswith("toy.py: The worker crashed (SIGKILL")
    assert "last words" in found["crash"] and "on north, pilot seed" in found["crash"]
    assert "RuntimeError: the toy broke" in found["raise"] and found["raise"].startswith("toy.py:")
    assert "the run is incomplete" in found["short"]


def test_a_check_that_is_itself_at_fault_is_an_error_and_never_a_verdict(campaign):
    cases = {
        "blind": ("def test_x():\n    assert True", "reads no evidence"),
        "unread": ("def test_x(final):\n    assert True", "reads no evidence"),
        "uncalled": ("def test_x(final):\n    assert final.wins", "reads no evidence"),
        "bare": ("def test_x(final):\n    assert final", "neither true nor false"),
        "pilot": ("def test_x(pilot):\n    assert pilot.candidate.gain", "reads no evidence"),
        "typo": ("def test_x(final):\n    assert final.winz()", "test_typo.py:7: AttributeError"),
        "peek": (
            "@pytest.mark.mechanism\ndef test_x(final): pass",
            "can read pilot, but not final",
        ),
        "unknown": (
            "@pytest.mark.mechanism\ndef test_x(pilot):\n    assert pilot.candidate.speed",
            "no diagnostic 'speed'; it has last_return, final_share, gain",
        ),
    }
    for name, (tests, _) in cases.items():
        campaign.gate(name, tests=f"{tests}\n{STANDARD_GATES}")
    found = errors(campaign)
    for name, (_, message) in cases.items():
        assert message in found[name]


def test_two_experiments_may_not_share_a_name(campaign):
    campaign.gate("one", name="'same'")
    campaign.gate("two", name="'same'")
    assert "another experiment is named same" in errors(campaign)["same"]


def test_a_damaged_run_is_named_and_never_used(campaign):
    campaign.gate("good")
    campaign.run()
    for path in campaign.root.glob(".levergate/runs/*/run.json"):
        path.write_text(path.read_text()[:40])
    campaign.run().stdout.fnmatch_lines(["*run.json is damaged*Delete its folder*"])
    assert campaign.verdicts() == {"good": "error"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--gate-profile=desktop"], "*invalid choice: 'desktop'*"),
        (["--gate-profile=debug", "--gate-record"], "*debug profile are not findings*"),
    ],
)
def test_a_bad_option_is_a_usage_error(campaign, arguments, message):
    campaign.gate("good")
    result = campaign.run(*arguments)
    assert result.ret == 4
    result.stderr.fnmatch_lines([message])
