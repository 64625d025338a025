import re

from levergate.report.text import comparison_table, ledger_table


def cells(table, first):
    """The cells of the line that starts with `first`."""
    (line,) = (line for line in table.splitlines() if line.startswith(f"{first}  "))
    return re.split(r"\s{2,}", line)


def beneath(table, name):
    """The remarks under a lever's line."""
    return re.search(rf"^{name} .*\n((?:    .*\n)*)", table, re.MULTILINE).group(1)


def test_the_ledger_gives_gains_relative_to_the_baseline(campaign):
    # Seeds 2.5 apart have variance 15.625, so Welch's half-width is t(8) * 2.5 = 5.765 of 400.
    gain = "+25.0% [+23.6%, +26.4%]"
    expected = ["quarter_more", "WIN", "passed", "5", gain, gain]
    assert cells(ledger_table(campaign), "quarter_more") == expected


def test_a_gain_on_negative_scores_is_positive(arm, row):
    table = ledger_table([row("cost", arm(-400), arm(-300))])
    assert cells(table, "cost")[-1] == "+25.0% [+23.6%, +26.4%]"


def test_a_baseline_of_zero_gives_the_gain_in_points(arm, row):
    table = ledger_table([row("rescue", arm(0, 0), arm(100))])
    assert cells(table, "rescue")[-1].startswith("+100.0 [")


def test_controls_and_debug_runs_are_not_counted_as_findings(campaign):
    table = ledger_table(campaign)
    assert "2 win, 1 harmful, 1 null, 1 inconclusive, 1 killed, 1 incomplete, 1 error." in table
    assert table.index("broken") < table.index("controls (") < table.index("consistency")


def test_a_control_that_did_not_pass_is_called_out(campaign, arm, row):
    placebo = row("placebo", arm(400), arm(500), control=True, passed=False)
    assert "CONTROLS NOT PASSED: placebo" in ledger_table([*campaign, placebo])
    assert "CONTROLS NOT PASSED" not in ledger_table(campaign)


def test_each_caveat_stands_under_its_own_row(campaign):
    table = ledger_table(campaign)
    marks = {row["name"]: re.findall(r"\[(.+?)\]", beneath(table, row["name"])) for row in campaign}
    assert {name: found for name, found in marks.items() if found} == {
        "no_effect": ["STALE"],
        "noisy": ["POST HOC"],
        "lucky": ["UNCALIBRATED", "FAILS HOLM"],
        "tried_out": ["DEBUG"],
    }


def test_a_row_without_evidence_says_why_and_never_passes(campaign, bare_row):
    table = ledger_table([*campaign, bare_row("partial", "incomplete", passed=True)])
    assert cells(table, "partial") == ["partial", "INCOMPLETE", "-", "0", "-", "-"]
    assert "levers/broken.py fails to import." in beneath(table, "broken")


def test_a_harmed_task_is_named_beside_the_verdict(arm, row):
    baseline = dict.fromkeys("abcd", arm(400))
    candidate = {**dict.fromkeys("abc", arm(600)), "d": arm(100)}
    assert "harms d" in beneath(ledger_table([row("mixed", baseline, candidate)]), "mixed")


def test_an_empty_ledger_says_so():
    assert ledger_table([]) == "The ledger is empty."


def test_a_comparison_shows_seeds_means_interval_margin_and_verdict(arm, row):
    table = comparison_table("final", row("lever", arm(400), arm(500))["final"])
    assert table.startswith("final: WIN\n")
    assert "95% interval" in table
    expected = ["Reach", "5", "400.0", "500.0", "+100.0", "[+94.2, +105.8]", "40.0", "WIN"]
    assert cells(table, "Reach") == expected
    assert "baseline   395.0  397.5  400.0  402.5  405.0" in table


def test_seeds_can_be_left_out(arm, row):
    assert "397.5" not in comparison_table("final", row("x", arm(400), arm(500))["final"], False)


def test_the_overall_line_is_a_relative_gain(arm, row):
    # 100 points on a pooled mean of 450.
    made = row("lever", dict.fromkeys("ab", arm(400)), dict.fromkeys("ab", arm(500)))
    assert cells(comparison_table("final", made["final"]), "overall")[1] == "+22.2%"


def test_two_seeds_show_no_interval(arm, row):
    made = row("lever", arm(400, seeds=3), arm(500, seeds=2))
    line = cells(comparison_table("final", made["final"]), "Reach")
    assert (line[1], line[5], line[7]) == ("3 v 2", "no interval", "INCONCLUSIVE")


def test_a_comparison_names_diverged_seeds_and_an_uncalibrated_method(arm, row):
    made = row("x", arm(400), arm(500, diverged=[3]), ranges=(0, 1000), method="percentile")
    table = comparison_table("final", made["final"])
    assert "diverged: seed 3" in table
    assert "UNCALIBRATED" in table


def test_tables_fit_100_columns_and_keep_long_names_whole(campaign, arm, row):
    name = "PandaPickCubeOrientationWithDomainRandomisation"
    made = row(name, {name: arm(1400, 900, seeds=20)}, {name: arm(1500, 900, seeds=20)})
    for table in (ledger_table([*campaign, made]), comparison_table("peak", made["peak"])):
        assert name in table
        assert max(map(len, table.splitlines())) <= 100


def test_wide_characters_keep_the_columns_aligned(bare_row):
    lines = ledger_table(
        [bare_row("世界模型", "error"), bare_row("abcdefgh", "error")]
    ).splitlines()
    assert lines[2].replace("世界模型", "abcdefgh") == lines[4]


def test_no_control_code_reaches_the_terminal(row_saying):
    made = row_saying("a\x1b[2J\x1b\x07\r\x9b\nb")
    errored = {**made, "verdict": "error", "control": True, "profile": "\x1b[2J"}
    for table in (ledger_table([made, errored]), comparison_table("\x1bc", made["final"])):
        assert all(line.isprintable() for line in table.split("\n"))


def test_a_margin_other_than_the_usual_is_stated(arm, row):
    # A tenth of a tenth of the range is 10 points: ten times a baseline of 1.
    table = ledger_table([row("tiny", arm(1, 0.1), arm(2, 0.1), ranges=(0, 1000))])
    assert cells(table, "tiny")[1] == "NULL"
    assert "margin 1000% on peak, 1000% on final" in beneath(table, "tiny")


def test_an_inconclusive_comparison_says_how_many_seeds_would_settle_it(arm, row):
    final = row("noisy", arm(400, 150), arm(440, 150))["final"]
    assert f"about {final['overall']['seeds_needed']} seeds" in comparison_table("final", final)


def test_the_ledger_says_which_profile_each_row_is_from(campaign, bare_row):
    table = ledger_table([*campaign, bare_row("large", "killed", profile="paper")])
    assert "Profile: laptop, except where marked." in table
    assert "paper profile" in beneath(table, "large")


def test_the_criterion_s_prediction_stands_under_its_lever(campaign):
    remarks = beneath(ledger_table(campaign), "quarter_more")
    assert "criterion predicted no gain (redundant): falsified" in remarks
