import shutil

import pytest
from campaigns import STANDARD_GATES

EVIDENCE = "reports/evidence/laptop"


def as_a_fresh_clone(campaign):
    shutil.rmtree(campaign.root / ".levergate")
    for name in ("runs.txt", "reports/ledger.json"):
        (campaign.root / name).unlink()


def test_recorded_experiments_are_judged_again_with_no_training_and_failures_are_expected(campaign):
    campaign.gate("good", tasks="TASKS")
    campaign.gate("null", "Knob(gain=0.5)", seeds=(5, 10))
    campaign.gate("dead", "Knob(live=False)")
    campaign.gate("unstable", "Knob(gain=50, fault='nan')", seeds=12)
    assert campaign.run("--gate-record").ret == 1
    before = campaign.rows()
    as_a_fresh_clone(campaign)
    result = campaign.run("-rx")
    assert (result.ret, campaign.runs()) == (0, [])
    result.stdout.fnmatch_lines(["XFAIL*test_dead.py*KILLED: *", "XFAIL*test_null.py*NULL: *"])
    assert campaign.rows() == before
    assert all(row["recorded"] and not row["stale"] for row in before.values())


def test_controls_and_incomplete_experiments_are_never_recorded(campaign):
    campaign.gate("control", control=True)
    campaign.gate("partial")
    result = campaign.run("--gate-record", "-k", "control or peak")
    result.stdout.fnmatch_lines(["Not recorded: control is a control*", "Not recorded: partial*"])
    assert not (campaign.root / EVIDENCE).exists()


def test_a_record_is_flagged_once_its_code_has_moved(campaign):
    campaign.standard_gates()
    campaign.lever("one")
    campaign.run("--gate-record")
    as_a_fresh_clone(campaign)
    campaign.lever("one", extra="LATER = 1")
    result = campaign.run()
    assert (result.ret, campaign.rows()["one"]["stale"], campaign.runs()) == (0, True, [])
    result.stdout.fnmatch_lines(["*STALE*"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gain=0.5", "gain=50", "*plan was edited*candidate was*gain=0.5*gain=50*"),
        ("final.wins(by=0.10)", "final.wins(by=0.0)", "*plan was edited*(test_final changed)*"),
    ],
)
def test_editing_a_recorded_plan_is_an_error(campaign, old, new, message):
    campaign.gate("null", "Knob(gain=0.5)")
    campaign.run("--gate-record")
    campaign.edit("gates/test_null.py", old, new)
    result = campaign.run()
    assert (result.ret, campaign.verdicts()) == (1, {"null": "error"})
    result.stdout.fnmatch_lines([message])


@pytest.mark.parametrize(("before", "after"), [(0.1, 0.9), (0.9, 0.1)])
def test_a_recorded_outcome_that_changes_either_way_fails(campaign, before, after):
    gate = "def test_final(final):\n    assert final.wins(by=float(open('margin.txt').read()))"
    campaign.write("margin.txt", str(before))
    campaign.gate("good", tests=gate)
    campaign.run("--gate-record")
    campaign.write("margin.txt", str(after))
    result = campaign.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["The recorded outcome changed: test_final was*"])
    assert not campaign.rows()["good"]["passed"]


def test_evidence_survives_other_line_endings_but_not_lost_or_altered_rows(campaign):
    changes = {
        "windows": lambda lines: [line + "\r" for line in lines],
        "cut": lambda lines: lines[:-3],
        "altered": lambda lines: [*lines[:-1], lines[-1].replace(",1,1", ",1,9")],
        "garbled": lambda lines: [*lines[:4], "baseline,north,0", *lines[5:]],
    }
    for name in changes:
        campaign.gate(name)
    campaign.run("--gate-record")
    for name, change in changes.items():
        path = campaign.root / EVIDENCE / name / "curves.csv"
        path.write_text("\n".join(change(path.read_text().splitlines())) + "\n")
    campaign.run().stdout.fnmatch_lines(["*garbled/curves.csv is damaged (line 5*"])
    assert campaign.verdicts() == dict.fromkeys(changes, "error") | {"windows": "win"}


def test_a_killed_lever_is_recorded_only_once_all_its_mechanism_checks_have_run(campaign):
    check = "@pytest.mark.mechanism\ndef test_m(pilot): pass\n"
    campaign.gate("dead", "Knob(live=False)", check + STANDARD_GATES)
    campaign.run("--gate-record", "-x").stdout.fnmatch_lines(["Not recorded: dead has checks*"])


def test_a_truncated_or_altered_record_is_an_error_of_its_own_experiment_alone(campaign):
    changes = {
        "cut": lambda text: text[:200],
        "altered": lambda text: text.replace('"alpha": 0.025', '"alpha": 0.25'),
        "whole": lambda text: text.replace("\n", "\r\n"),
    }
    for name in changes:
        campaign.gate(name)
    campaign.run("--gate-record")
    for name, change in changes.items():
        path = campaign.root / EVIDENCE / name / "record.json"
        path.write_text(change(path.read_text()))
    campaign.run().stdout.fnmatch_lines(["*altered/record.json is damaged*version control*"])
    assert campaign.verdicts() == {"cut": "error", "altered": "error", "whole": "win"}


def test_a_rerun_really_trains_and_says_whether_the_verdict_replicates(campaign, monkeypatch):
    campaign.gate("costly", "Knob(gain=30, learning=5)")
    campaign.run("--gate-record")
    record = (campaign.root / EVIDENCE / "costly" / "record.json").read_bytes()
    result = campaign.run("--gate-rerun")
    result.stdout.fnmatch_lines(["Replicated: costly is WIN again, on identical curves."])
    assert (result.ret, len(campaign.seeds_spent())) == (0, 20)

    monkeypatch.setenv("TOY_PER_FLOP", "-5.9")
    result = campaign.run("--gate-rerun")
    result.stdout.fnmatch_lines(["Not replicated: costly was WIN, and is NULL."])
    assert (result.ret, campaign.rows()["costly"]["replication"]) == (1, True)

    result = campaign.run()
    result.stdout.fnmatch_lines(["costly*WIN*", "*NOT REPLICATED*"])
    assert (campaign.root / EVIDENCE / "costly" / "record.json").read_bytes() == record


def test_pilots_clear_a_records_stale_flag_only_after_a_true_refactor(campaign):
    campaign.standard_gates()
    campaign.lever("one")
    campaign.run("--gate-record")
    campaign.lever("one", extra="LATER = 1")
    campaign.run("--gate-pilot")
    campaign.run()
    assert (campaign.rows()["one"]["stale"], len(campaign.seeds_spent())) == (False, 10)
    campaign.edit("toy.py", "level = 100", "level = 101")
    assert campaign.run("--gate-pilot").ret == 0
    campaign.run("--gate-amend=a typo elsewhere")
    assert (campaign.rows()["one"]["stale"], len(campaign.seeds_spent())) == (True, 10)
    campaign.run("--gate-rerun", "--gate-amend=the agent has changed", "--gate-record")
    row = campaign.rows()["one"]
    assert (row["attempt"], row["stale"], row["recorded"]) == (2, False, True)
    assert len(list((campaign.root / EVIDENCE / "one").rglob("record.json"))) == 2
    shutil.rmtree(campaign.root / EVIDENCE / "one" / "attempt-2")
    trained = campaign.runs()
    assert (campaign.run().ret, campaign.runs()) == (0, trained)


def test_amended_assertions_are_judged_post_hoc_on_the_recorded_evidence(campaign):
    campaign.gate("small", "Knob(gain=7)")
    campaign.run("--gate-record")
    as_a_fresh_clone(campaign)
    campaign.edit("gates/test_small.py", "0.10", "0.05")
    assert campaign.run("--gate-amend=five is enough").ret == 0
    row = campaign.rows()["small"]
    assert (row["verdict"], row["post_hoc"], row["recorded"]) == ("win", True, False)
    campaign.run("--gate-record")
    row = campaign.rows()["small"]
    assert (row["post_hoc"], row["recorded"], campaign.runs()) == (True, True, [])


def test_a_lever_that_was_recorded_as_killed_comes_back_as_a_second_attempt(campaign):
    campaign.gate("dead", "Knob(gain=50, live=False)")
    campaign.run("--gate-record")
    campaign.edit("gates/test_dead.py", "False", "True")
    campaign.run("--gate-amend=it was never switched on")
    row = campaign.rows()["dead"]
    assert (row["verdict"], row["attempt"], row["tries"]) == ("win", 2, 2)


def test_a_recorded_kill_can_be_tried_again_once_the_agent_is_mended(campaign):
    campaign.gate("dead", "Knob(gain=50, live=False)")
    campaign.run("--gate-record")
    campaign.edit("toy.py", "if it.live and setting", "if setting")
    result = campaign.run("--gate-rerun")
    result.stdout.fnmatch_lines(["*test_lever_is_live was failed, and is passed*", "Still stale*"])
    assert campaign.seeds_spent() == []
    assert campaign.run("--gate-rerun", "--gate-amend=the agent ignored it").ret == 0
    assert campaign.rows()["dead"]["attempt"] == 2
