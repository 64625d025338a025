"""What a session and its exports say that they did."""

from campaigns import STANDARD_GATES

from levergate.forecast import duration
from levergate.report.exports import latex


def test_an_amendment_is_confirmed_once_with_its_edits(campaign):
    campaign.gate("idea")
    campaign.run("--gate-register")
    campaign.edit("gates/test_idea.py", "peak.wins(by=0.10)", "peak.wins(by=0.05)")
    result = campaign.run("--gate-register", "--gate-amend=five is enough")
    result.stdout.fnmatch_lines(["Amended: idea, attempt 1 (test_peak changed)."])
    campaign.edit("gates/test_idea.py", "final.wins(by=0.10)", "final.wins(by=0.05)")
    result = campaign.run("--gate-amend=for final too")
    result.stdout.fnmatch_lines(["Amended: idea, attempt 1 (test_final changed)."])


def test_a_refused_edit_says_what_amending_costs_once_seeds_have_begun(campaign):
    campaign.gate("begun")
    campaign.run()
    campaign.gate("locked", "Knob(gain=3)")
    campaign.run("--gate-register")
    for name in ("begun", "locked"):
        campaign.edit(f"gates/test_{name}.py", "peak.wins(by=0.10)", "peak.wins(by=0.05)")
    campaign.run()
    warned = {name: "post hoc" in row["reason"] for name, row in campaign.rows().items()}
    assert warned == {"begun": True, "locked": False}


def test_a_caption_says_which_of_two_margins_is_which(campaign):
    campaign.gate("idea", tests=STANDARD_GATES.replace("0.10", "0.02", 1))
    campaign.run()
    table = latex.render(list(campaign.rows().values()), [])
    assert r"The margin is 2.0\% on peak and 10.0\% on final." in table


def test_one_second_is_singular():
    assert [duration(it) for it in (1.2, 26, 600)] == ["1 second", "26 seconds", "10 minutes"]
