"""Ways in which the original campaign fooled itself, each tried by a user.

Peeking is in test_registration.py, a win bought with compute in test_equal_compute.py, and a loss
that is detached from the real agent in test_main_job.py.
"""


def test_a_lever_that_does_nothing_gets_no_null_to_its_name(campaign):
    campaign.gate("dead", "Knob(gain=50, live=False)")
    campaign.run()
    assert (campaign.verdicts(), campaign.seeds_spent()) == ({"dead": "killed"}, [])


def test_a_planner_that_changes_along_with_the_idea_is_stopped_or_named(campaign):
    campaign.gate("apart", "Knob(gain=1), Knob(gain=49, planner='horizon 8')")
    campaign.gate("bundled", "Knob(gain=50, planner='horizon 8')")
    result = campaign.run("--gate-record")
    result.stdout.fnmatch_lines(["*differ by more than one lever*horizon 8*", "*PLANNER DIFFERS*"])
    row = campaign.rows()["bundled"]
    assert "different planners: plain against horizon 8" in row["notes"][0]
    record = campaign.root / "reports/evidence/laptop/bundled/record.json"
    assert '"planner": "horizon 8"' in record.read_text()


def test_arms_with_other_steps_or_evaluations_never_train(campaign):
    campaign.gate("longer", "Knob(gain=50, steps=200)")
    result = campaign.run()
    result.stdout.fnmatch_lines(["*unmatched on north: steps 100 against 200;*evaluation_steps*"])
    assert (result.ret, campaign.runs()) == (1, [])


def test_a_run_that_stops_early_is_never_scored(campaign):
    campaign.gate("short", "Knob(gain=50, fault='short')")
    campaign.run().stdout.fnmatch_lines(["*the run is incomplete*10 evaluations*"])
    assert campaign.verdicts() == {"short": "error"}


def test_xdist_trains_no_seed_twice_and_writes_one_ledger(campaign):
    campaign.gate("one")
    campaign.gate("two", "Knob(gain=60)")
    assert campaign.run("-p", "xdist.plugin", "-n", "2").ret == 0
    runs = [run[:3] for run in campaign.runs()]
    assert (len(runs), campaign.verdicts()) == (18, {"one": "win", "two": "win"})
