import shutil

import pytest
from campaigns import IMPORTS, STANDARD_GATES

from levergate import LevergateError
from levergate.probing import Probes

STUDIES = f"""{IMPORTS}
clean = Study(agent=Toy(), tasks=["north"])
noisy = Study(agent=Toy(Knob(noise=3)), tasks=["north"])

def test_the_value_is_decodable(probes):
    assert probes.c1.r2 >= 0.95
"""


def test_a_study_is_registered_probed_recorded_and_judged_again_without_training(campaign):
    campaign.write("gates/test_criterion.py", STUDIES)
    campaign.run("--gate-plan").stdout.fnmatch_lines(["In all: 6 runs*"])
    result = campaign.run("--gate-record")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["HEADROOM: All 3 runs agree*", "criterion.noisy*HEADROOM*failed*"])
    rows = campaign.rows()
    results = rows["criterion.noisy"]["probes"]["north"]["agent"]
    # Noise of the value's own variance leaves half of it to explain.
    assert [it["c1"]["r2"] for it in results] == pytest.approx([0.5] * 3, abs=0.1)
    assert "Decoded against true value" in (campaign.root / "reports/index.html").read_text()

    shutil.rmtree(campaign.root / ".levergate")
    assert (campaign.run().ret, campaign.rows(), len(campaign.runs())) == (0, rows, 6)
    campaign.edit("toy.py", "level = 100", "level = 50 + 50")
    campaign.run("--gate-rerun", "-k", "clean")
    campaign.run()
    assert [row["stale"] for row in campaign.rows().values()] == [False, True]
    campaign.edit("gates/test_criterion.py", "0.95", "0.3")
    campaign.run().stdout.fnmatch_lines(["*plan was edited*"])
    assert campaign.run("--gate-amend=lower").ret == 0
    assert campaign.rows()["criterion.noisy"]["post_hoc"]


def test_a_mechanism_check_can_read_the_probes_of_a_pilot(campaign):
    check = """
@pytest.mark.mechanism
def test_there_is_headroom(pilot):
    assert pilot.baseline.probes.verdict == "headroom"
"""
    campaign.gate("sated", tests=check + STANDARD_GATES)
    campaign.gate("roomy", "Knob(gain=50)", check + STANDARD_GATES, baseline="Toy(Knob(noise=3))")
    campaign.gate("confused", tests="def test_it(probes): probes.verdict")
    campaign.run("--gate-record")
    assert campaign.verdicts() == {"sated": "killed", "roomy": "win", "confused": "error"}
    assert list(campaign.rows()["roomy"]["probes"]["north"]) == ["baseline"]
    assert campaign.run("-k", "not confused").ret == 0


def test_seeds_that_disagree_or_cannot_tell_satisfy_neither_a_claim_nor_its_negation():
    def result(verdict, r2, passed):
        return {"verdict": verdict, "c1": {"r2": r2, "passed": passed}}

    probes = Probes(
        {
            "a": [result("headroom", 0.5, False), result("headroom", 0.7, False)],
            "b": [result("redundant", 0.99, True)],
            "c": [result("inconclusive", None, None)],
        }
    )
    assert (probes["a"].verdict, probes["a"].c1.r2, probes["a"].c1.passed) == (
        "headroom",
        0.6,
        False,
    )
    assert (probes.verdict, probes.seeds[2].c1.r2) == ("inconclusive", 0.99)
    with pytest.raises(AssertionError, match=r"probes\.c1\.passed is inconclusive or absent on 1"):
        _ = not probes.c1.passed
    with pytest.raises(AssertionError, match="differs between the runs: False, True"):
        _ = not Probes({"a": [result("", 0, False), result("", 1, True)]}).c1.passed
    with pytest.raises(LevergateError, match="neither true nor false"):
        _ = bool(probes["a"].c1)
