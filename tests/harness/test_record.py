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
        ("final.wins(by=0.10)", "final.wins(by=0.0)", "*plan was edited*(test_final)*"),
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
    gate = "def test_final(final):\n    assert final.wins(by=MARGIN)"
    campaign.write("margins.py", f"MARGIN = {before}")
    campaign.gate("good", tests=gate, head="from margins import MARGIN")
    campaign.run("--gate-record")
    campaign.write("margins.py", f"MARGIN = {after}")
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
