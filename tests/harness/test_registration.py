"""A plan locks before its first seed, and no later change goes unnoticed."""

import shutil
import subprocess

import pytest
from campaigns import STANDARD_GATES

EDITED = "*plan was edited after it was registered ({}). Undo that, or say why*"


def events(campaign):
    return [entry["event"] for entry in campaign.registry()]


def seeds(campaign):
    return sorted({int(run[2]) for run in campaign.seeds_spent()})


def test_pilots_kills_controls_and_debug_runs_lock_nothing(campaign):
    campaign.gate("good")
    campaign.gate("dead", "Knob(live=False)")
    campaign.gate("control", "Knob(gain=40)", control=True)
    campaign.run("--gate-pilot").assert_outcomes(passed=2, failed=1, deselected=6)
    assert campaign.seeds_spent() == []
    campaign.run("--gate-profile=debug", "-k", "good")
    assert min(seeds(campaign)) >= 2_000_000
    campaign.run("-k", "dead or control")
    assert events(campaign) == []
    campaign.edit("gates/test_good.py", "gain=50", "gain=60")
    assert campaign.run("-k", "good").ret == 0
    assert events(campaign) == ["register", "start", "verdict"]
    assert "assert final.wins(by=0.10)" in campaign.registry()[0]["tests"][1]
    campaign.run("-k", "good")
    assert len(events(campaign)) == 3


def test_a_plan_registered_early_is_locked_and_amending_it_costs_no_attempt(campaign):
    campaign.standard_gates()
    campaign.lever("one")
    campaign.run("--gate-register").stdout.fnmatch_lines(["Registered: one, attempt 1."])
    campaign.lever("one", extra="LATER = 1")
    result = campaign.run()
    result.stdout.fnmatch_lines([EDITED.format("levers.one changed")])
    assert (result.ret, campaign.runs()) == (1, [])
    assert campaign.run("--gate-register").ret == 1
    assert campaign.run("--gate-amend", "found a slip").ret == 0
    row = campaign.rows()["one"]
    assert (row["attempt"], row["post_hoc"], row["amendments"]) == (1, False, ["found a slip"])


def test_adding_seeds_after_a_look_is_a_counted_attempt_on_fresh_ones(campaign):
    campaign.gate("close", "Knob(gain=15, noise=19)", seeds=5)
    campaign.run()
    assert campaign.verdicts() == {"close": "inconclusive"}
    campaign.edit("gates/test_close.py", "seeds=5", "seeds=8")
    campaign.run().stdout.fnmatch_lines([EDITED.format("seeds was [[]5[]], and is [[]8[]]")])
    plan = ["close (laptop): attempt 2, once it is amended", "*8 seeds from seed 1000"]
    campaign.run("--gate-plan").stdout.fnmatch_lines(plan)
    assert (seeds(campaign), len(events(campaign))) == (list(range(5)), 3)
    result = campaign.run("--gate-amend=nearly significant")
    assert seeds(campaign) == [*range(5), *range(1000, 1008)]
    row = campaign.rows()["close"]
    assert (row["attempt"], row["tries"], row["seeds"], row["post_hoc"]) == (2, 2, 8, False)
    result.stdout.fnmatch_lines(["*REPEATED ATTEMPT*"])
    page = (campaign.root / "reports" / "index.html").read_text()
    assert "INCONCLUSIVE on 5 seeds" in page and "nearly significant" in page


def test_loosened_assertions_are_post_hoc_until_they_are_restored(campaign):
    campaign.gate("small", "Knob(gain=7)")
    campaign.run()
    campaign.edit("gates/test_small.py", "0.10", "0.05")
    assert campaign.run().ret == 1
    assert campaign.run("--gate-amend=five is enough").ret == 0
    campaign.run().stdout.fnmatch_lines(["*POST HOC*"])
    assert (campaign.rows()["small"]["attempt"], len(campaign.seeds_spent())) == (1, 10)
    campaign.edit("gates/test_small.py", "0.05", "0.10")
    campaign.run("--gate-amend=as it was")
    assert not campaign.rows()["small"]["post_hoc"]


def test_a_changed_constant_helper_fixture_or_parameter_is_a_changed_plan(campaign):
    uses = {
        "constant": ("BY = 0.1", "final", "final.wins(by=BY)"),
        "imported": ("import shared", "final", "final.wins(by=shared.BY)"),
        "helper": ("from shared import wins", "final", "wins(final)"),
        "fixture": ("@pytest.fixture\ndef by(): return 0.1", "final, by", "final.wins(by=by)"),
        "parameter": (
            "BY = [0.1]\n@pytest.mark.parametrize('by', BY, ids='a')",
            "final, by",
            "final.wins(by=by)",
        ),
        "unused": ("SPARE = 0.1", "final", "final.wins()"),
    }
    campaign.write("shared.py", "BY = 0.1\ndef wins(measure): return measure.wins(by=BY)")
    for name, (head, arguments, claim) in uses.items():
        campaign.gate(name, tests=f"{head}\ndef test_it({arguments}):\n    assert {claim}")
    assert campaign.run("--gate-register").ret == 0
    for path in (campaign.root / "shared.py", *campaign.root.glob("gates/*.py")):
        path.write_text(f'"""Reworded."""\n{path.read_text().replace("0.1", "0.01")}  # now')
    campaign.run().stdout.fnmatch_lines([EDITED.format("BY was 0.1, and is 0.01")])
    assert campaign.verdicts() == dict.fromkeys(uses, "error") | {"unused": "win"}


def test_renaming_a_gate_file_keeps_its_attempts_and_record_and_hides_no_edit(campaign):
    campaign.gate("small", "Knob(gain=7)", seeds=4)
    campaign.run()
    campaign.edit("gates/test_small.py", "seeds=4", "seeds=5")
    campaign.run("--gate-amend=more seeds", "--gate-record")
    spent = campaign.seeds_spent()
    shutil.rmtree(campaign.root / ".levergate")
    (campaign.root / "gates/test_small.py").rename(campaign.root / "gates/test_moved.py")
    assert campaign.run().ret == 0
    row = campaign.rows()["moved"]
    assert (row["attempt"], row["amendments"], row["recorded"]) == (2, ["more seeds"], True)
    assert (row["post_hoc"], row["tries"], campaign.seeds_spent()) == (False, 2, spent)

    (campaign.root / "gates/test_moved.py").unlink()
    gates = STANDARD_GATES.replace("0.10", "0.05")
    campaign.gate("fresh", "Alias(gain=7)", gates, head="class Alias(Knob): pass")
    result = campaign.run()
    assert (campaign.rows()["fresh"]["post_hoc"], campaign.rows()["fresh"]["tries"]) == (True, 3)
    result.stdout.fnmatch_lines(["Registered and run, but no longer in gates/: moved*"])


def test_sharing_a_baseline_or_a_session_makes_nothing_post_hoc(campaign):
    campaign.gate("first")
    campaign.run()
    campaign.gate("later", "Knob(gain=60)")
    campaign.gate("second_arm", "Knob(gain=60)", baseline="Toy(Knob(gain=50))")
    campaign.run()
    assert not any(row["post_hoc"] for row in campaign.rows().values())


def test_a_control_shows_other_seeds_and_a_deleted_registry_leaves_a_result_post_hoc(campaign):
    campaign.gate("good", control=True)
    campaign.run()
    assert min(seeds(campaign)) >= 3_000_000
    campaign.gate("good")
    campaign.run()
    assert not campaign.rows()["good"]["post_hoc"]
    shutil.rmtree(campaign.root / "reports")
    campaign.run()
    assert campaign.rows()["good"]["post_hoc"]


def test_training_the_same_seeds_to_other_curves_is_another_try(campaign, monkeypatch):
    campaign.gate("lucky", "Knob(gain=1, learning=5)")
    campaign.run("-k", "peak")
    shutil.rmtree(campaign.root / ".levergate")
    monkeypatch.setenv("TOY_PER_FLOP", "10")  # as a device that does not repeat itself might
    campaign.run()
    row = campaign.rows()["lucky"]
    assert (row["verdict"], row["tries"]) == ("win", 2)
    assert row["replication"] and row["not_replicated"]


def test_a_refactor_keeps_its_evidence_and_a_change_of_behaviour_does_not(campaign):
    campaign.standard_gates()
    campaign.lever("one")
    campaign.run()
    campaign.lever("one", extra="LATER = 1")
    campaign.edit("toy.py", "level = 100", "level = 50 + 50")
    campaign.edit("toy.py", "    live: bool", "    unused: int = 0\n    live: bool")
    assert campaign.run("--gate-register", "--gate-amend=tidied").ret == 1
    assert campaign.run().ret == 0
    assert (events(campaign)[-1], len(campaign.seeds_spent())) == ("refactor", 10)
    campaign.edit("toy.py", "50 + 50", "50 + 51")
    message = EDITED.format("the agent's code changed; its pilot run is no longer the same")
    campaign.run().stdout.fnmatch_lines([message])
    campaign.run("--gate-amend=a better agent")
    assert (campaign.rows()["one"]["attempt"], seeds(campaign)[5:]) == (2, [*range(1000, 1005)])


def test_the_same_plan_on_another_device_is_a_counted_replication(campaign, monkeypatch):
    campaign.gate("good")
    campaign.run()
    monkeypatch.setenv("TOY_DEVICE", "slide rule")
    campaign.run().stdout.fnmatch_lines(["*REPLICATION*"])
    assert (campaign.rows()["good"]["tries"], seeds(campaign)) == (2, [0, 1, 2, 3, 4])


@pytest.fixture
def git(campaign):
    def call(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *words], cwd=campaign.root, check=True)

    campaign.write(".gitignore", ".levergate\nruns.txt\nledger.json\nindex.html\nstd*\nrunpytest*")
    call("init", "-q", "-b", "trunk")
    return call


def commit(git):
    git("add", ".")
    git("commit", "-qm", "work")


def test_a_merge_never_judges_one_branchs_plan_on_the_others_evidence(campaign, git):
    campaign.gate("idea", "Knob(gain=1)")
    campaign.run()
    commit(git)
    for branch, gain in {"left": 50, "right": 2}.items():
        git("checkout", "-qb", branch, "trunk")
        campaign.gate("idea", f"Knob(gain={gain})")
        campaign.run("--gate-amend=another gain", *["--gate-record"] * (branch == "left"))
        commit(git)
    git("merge", "-q", "--no-edit", "-Xours", "left")
    campaign.run("--gate-record")
    row = campaign.rows()["idea"]
    assert (row["verdict"], row["tries"], row["recorded"]) == ("null", 3, True)
    assert len(list(campaign.root.glob("reports/evidence/**/record.json"))) == 2


def test_branches_that_each_registered_levers_merge_in_git(campaign, git):
    campaign.gate("both")
    commit(git)
    for gain, branch in enumerate(("left", "right"), start=60):
        git("checkout", "-qb", branch, "trunk")
        shutil.rmtree(campaign.root / ".levergate", ignore_errors=True)
        campaign.gate(branch, f"Knob(gain={gain})")
        campaign.run()
        commit(git)
    git("merge", "-q", "--no-edit", "left")
    assert campaign.run().ret == 0
    assert {(it["tries"], it["post_hoc"]) for it in campaign.rows().values()} == {(3, False)}
    campaign.edit("gates/test_both.py", "gain=50", "gain=55")
    assert campaign.run("--gate-amend=stronger").ret == 0
    assert len(next(it for it in campaign.registry() if it["event"] == "amend")["previous"]) == 2


def test_a_damaged_or_shortened_registry_stops_its_experiments_and_is_left_alone(campaign):
    campaign.gate("good")
    campaign.gate("control", "Knob(gain=40)", control=True)
    campaign.run("--gate-record")
    path = campaign.root / "reports" / "registry.jsonl"
    lines = path.read_text().splitlines(keepends=True)
    for text, message in {
        "".join(lines)[:-30]: "line 3 is not a whole entry",
        "".join(lines[:-1]): "it lacks the entries behind the evidence for good",
    }.items():
        path.write_text(text)
        campaign.run().stdout.fnmatch_lines([f"*registry.jsonl is damaged ({message})*"])
        assert (campaign.verdicts(), path.read_text()) == (
            {"good": "error", "control": "win"},
            text,
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--gate-amend", " "], "*say why, in words*"),
        (["--gate-plan", "--gate-record"], "*--gate-plan and --gate-record do not go together*"),
    ],
)
def test_options_that_make_no_sense_are_refused(campaign, arguments, message):
    campaign.gate("good")
    campaign.run(*arguments).stderr.fnmatch_lines([message])
