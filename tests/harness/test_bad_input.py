"""Each fault gets a short error that names its place, and the other levers get their verdicts."""

import pytest
from campaigns import STANDARD_GATES

from levergate import LevergateError
from levergate.pilot import Pilot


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
    lever = "from dataclasses import dataclass\nfrom toy import Knob\n{}\nclass It(Knob):\n    {}"
    campaign.write("levers/thawed.py", lever.format("@dataclass", "pass"))
    campaign.write("levers/mutable.py", lever.format("@dataclass(frozen=True)", "x: list = []"))
    found = errors(campaign)
    assert set(found) == {"missing", "syntax", "empty", "its_gate", "thawed", "mutable"}
    assert (
        found["missing"]
        == "levers/missing.py:2: ModuleNotFoundError: No module named 'nothing_here'"
    )
    assert found["syntax"].startswith("levers/syntax.py:1: SyntaxError")
    assert found["empty"].startswith("levers/empty.py defines no Knob. Write `class YourIdea(Knob)")
    assert found["thawed"].endswith("Write @dataclass(frozen=True).")
    assert found["mutable"].endswith("x is not allowed: use a tuple or a frozen dataclass.")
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
        "percent": ({"margin": 10}, "Margin 10 is a gain of 1,000%. Write 0.1 for 10%"),
        "field": ({"levers": "Knob(gian=1)"}, "Did you mean gain?"),
        "argument": ({"runs": 3}, "It takes tasks, seeds, steps"),
        "untyped": (
            {"head": "class It(Knob):\n    size = 1", "levers": "It(size=2)"},
            "To be a field it needs a type, as in `size: float = 0.1`, and It needs @dataclass",
        ),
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
        "unread": ("def test_x(final):\n    assert True", "reads no evidence"),
        "bare": ("def test_x(final):\n    assert bool(final)", "neither true nor false"),
        "typo": ("def test_x(final):\n    assert final.overall.lo", "typo.py:7: AttributeError"),
        "percent": (
            "@pytest.mark.parametrize('by', [10])\ndef test_x(final, by): assert final.wins(by)",
            "Write 0.1 for 10%",
        ),
        "misspelt": (
            "@pytest.mark.mechanism\ndef test_x(pilot):\n    assert pilot.candidate.gian",
            "Did you mean gain?",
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


def test_a_slip_in_any_test_is_refused_before_the_plan_locks_or_a_pilot_trains(campaign):
    check = "@pytest.mark.mechanism\ndef test_x"
    cases = {
        "unasserted": ("def test_x(final):\n    final.wins()", 7, "Write `assert final.wins()`"),
        "second": ("def test_x(area):\n    assert area.wins()\n    area.low > 0", 8, "would pass"),
        "returned": ("def test_x(final):\n    return final.wins()", 7, "would pass"),
        "kept": ("def test_x(final):\n    won = final.wins()", 7, "has no assert"),
        "tuple": ("def test_x(final):\n    assert (final.wins(), 'lost')", 7, "always true"),
        "compared": (f"{check}(pilot):\n    pilot.candidate.gain < 0", 8, "would pass"),
        "called": (f"{check}(pilot):\n    assert pilot.candidate.gain()", 8, "is a number"),
        "peek": (f"{check}(final): pass", 6, "can read pilot, but not final"),
        "unmarked": ("def test_x(pilot): assert pilot.tasks", 6, "Put @pytest.mark.mechanism"),
        "blind": ("def test_x():\n    assert True", 6, "reads no evidence"),
        "fixture": ("def test_x(finale): assert finale.wins()", 6, "Did you mean final?"),
        "unasked": ("def test_x(peak):\n    assert final.wins()", 7, "Add it to the arguments"),
        "import": ("def test_x(peak):\n    assert peak.wins(Ratio(2))", 7, "uses Ratio, which"),
        "uncalled": ("def test_x(final):\n    assert final.wins", 7, "never calls final.wins"),
        "bare": ("def test_x(final):\n    assert final", 7, "neither true nor a number"),
        "number": ("def test_x(final):\n    assert final > 0.1", 7, "neither true nor a number"),
        "typo": ("def test_x(final):\n    assert final.winz()", 7, "Did you mean wins?"),
        "percent": ("def test_x(final):\n    assert final.wins(by=10)", 7, "Write 0.1 for 10%"),
        "constant": ("BY = 5\ndef test_x(final): assert final.wins(BY)", 7, "Write 0.05 for 5%"),
    }
    for name, (tests, _, _) in cases.items():
        campaign.gate(name, "Knob(gain=60)", f"{tests}\n{STANDARD_GATES}")
    assert campaign.run("--gate-register", "-k", "test_peak").ret == 1
    found = errors(campaign)
    for name, (_, line, message) in cases.items():
        assert found[name].startswith(f"gates/test_{name}.py:{line}: test_x ")
        assert message in found[name]
    assert {entry["name"] for entry in campaign.registry()} == {"good"}
    assert len(campaign.runs()) == 12  # those of the good lever


def test_a_check_that_might_have_been_skipped_still_cannot_peek_at_the_seeds(campaign):
    marks = "@pytest.mark.skipif(False, reason='')\n@pytest.mark.mechanism"
    campaign.gate(
        "peek", tests=f"{marks}\ndef test_x(final): assert final.wins()\n{STANDARD_GATES}"
    )
    campaign.run()
    assert campaign.verdicts() == {"peek": "error"}
    assert "can read pilot, but not final" in campaign.rows()["peek"]["reason"]
    assert not campaign.seeds_spent()


def test_a_sound_test_is_not_taken_for_a_slip(campaign):
    tests = """
    def require(holds):
        assert holds

    def test_helper(final):
        require(final.wins(by=1.0))

    def test_fail(final):
        final.wins() or pytest.fail("lost")

    def test_inner(peak, final):
        def won(measure):
            return measure.wins()
        assert peak is not final and all(won(it) for it in (peak, final))

    def test_rebound(final):
        final = final.overall.low
        assert final > 0

    @pytest.mark.skip
    def test_later(): ...
    """
    campaign.gate("sound", tests=tests)
    campaign.run("--gate-register").stdout.fnmatch_lines(["Registered: sound, attempt 1."])


def test_a_diagnostic_that_only_the_other_arm_has_is_not_called_unknown():
    pilot = Pilot({"north": {"baseline": {}, "candidate": {"error": [0.5]}}}, probe=None)
    with pytest.raises(
        LevergateError, match=r"Only pilot\.candidate has 'error': it needs a lever"
    ):
        pilot.baseline.each("error")


def test_a_gate_file_or_a_name_that_pytest_would_pass_over_is_pointed_out(campaign):
    campaign.gate("smooth")
    campaign.gate("lost")
    (campaign.root / "gates/test_lost.py").rename(campaign.root / "gates/lost.py")
    campaign.write("gates/shared.py", STANDARD_GATES)
    result = campaign.run("-k", "smoth")
    result.stdout.fnmatch_lines(
        [
            "gates/lost.py is not run: a gate file's name must start with test_.",
            "-k 'smoth' selects no experiment. Did you mean smooth?",
        ]
    )
    result.stdout.no_fnmatch_line("*shared.py*")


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
