"""What a session puts in the ledger for the report: values seen, commands and results so far."""

import json
import shlex
from pathlib import Path

from campaigns import IMPORTS, STANDARD_GATES
from walker import start_pytest, until


def test_every_check_keeps_the_values_that_it_saw_whether_it_passed_or_not(campaign):
    checks = """
    @pytest.mark.mechanism
    def test_it_acts(pilot):
        for task in pilot.tasks:
            assert pilot[task].candidate.gain > pilot.baseline.gain

    def test_final(final):
        assert final.wins(by=0.2)
        assert final["north"].low > 0

    def test_peak(peak):
        assert peak.solves_more(above=120)
        assert min(peak.scores["north"]["candidate"]) > 200
    """
    campaign.gate("good", tests=checks)
    campaign.run().assert_outcomes(passed=3, failed=1)
    seen = {check["name"]: check["seen"] for check in campaign.rows()["good"]["checks"]}
    assert seen["test_it_acts"] == {
        "pilot['north'].candidate.gain": "50",
        "pilot.baseline.gain": "0",
    }
    # Both arms have a deviation of 2, so the half-width is t(8) * 2 * sqrt(2 / 5) = 2.9.
    result = "150.0 against 100.0, +50.0 [+47.1, +52.9]"
    assert seen["test_final"] == {
        "final.wins(by=0.2)": f"True: {result}, win at a margin of 20.0.",
        "final['north']": f"{result}, win at a margin of 10.0",
    }
    assert seen["test_peak"] == {
        "peak.solves_more(above=120)": "True: north 5 of 5 against 0 of 5",
        "peak.scores['north']['baseline']": "[97.47, 98.74, 100, 101.3, 102.5]",
        "peak.scores['north']['candidate']": "[147.5, 148.7, 150, 151.3, 152.5]",
    }


def sweep(campaign, knobs):
    arms = "baseline=Toy(), candidate=Toy(knob), tasks=SUITE"
    experiments = f"sweep = {{name: Experiment({arms}) for name, knob in {knobs}.items()}}"
    campaign.write("gates/test_many.py", f"{IMPORTS}{experiments}\n{STANDARD_GATES}")


def test_a_row_s_command_runs_that_experiment_and_no_other(campaign):
    sweep(campaign, "{'k': Knob(30), 'k2': Knob(40), 'k=3': Knob(50)}")
    campaign.gate("alone")
    campaign.run("--gate-profile=debug")
    rows = campaign.rows()
    assert rows["alone"]["command"] == "pytest gates/test_alone.py --gate-profile=debug"
    assert rows["many.k2"]["command"] == "pytest gates/test_many.py -k many.k2 --gate-profile=debug"
    for name in ("many.k", "many.k=3"):
        (campaign.root / "reports" / "ledger.json").unlink()
        campaign.run(*shlex.split(rows[name]["command"])[1:])
        assert campaign.verdicts() == {name: rows[name]["verdict"]}


def test_a_long_session_shows_what_has_finished_and_no_verdict_for_the_rest(campaign):
    def ledger():
        return json.loads(Path("reports/ledger.json").read_text())

    campaign.gate("z_earlier")
    campaign.run()
    knobs = "{'quick': Knob(40), 'slow': Knob(30, fault='hang'), 'dead': Knob(live=False)}"
    sweep(campaign, knobs)
    session = start_pytest("--gate-workers=1")
    try:
        until(lambda: campaign.verdicts() == {"many.quick": "win", "many.dead": "killed"})
        until(lambda: "2 experiments still to come" in Path("reports/index.html").read_text())
    finally:
        session.kill()
        session.wait()
    assert [each["name"] for each in ledger()["pending"]] == ["many.slow", "z_earlier"]

    campaign.run("-k", "quick")
    assert (campaign.verdicts()["z_earlier"], ledger()["pending"]) == ("win", [])


def test_a_broken_file_shows_none_of_its_earlier_verdicts_and_withdraws_nothing(campaign):
    sweep(campaign, "{'a': Knob(30), 'b': Knob(40)}")
    campaign.run()
    campaign.edit("gates/test_many.py", "sweep =", "sweep = =")
    campaign.run()
    ledger = json.loads(Path("reports/ledger.json").read_text())
    assert (campaign.verdicts(), ledger["withdrawn"]) == ({"many": "error"}, [])
