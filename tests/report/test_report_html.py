import re
import subprocess
import sys

import numpy as np
import pytest

from levergate.report.html import render


def words(page):
    """The page's text, without its style sheet, script and tags."""
    return " ".join(re.sub(r"<(style|script)>.*?</\1>|<[^>]+>", " ", page, flags=re.DOTALL).split())


def test_rendering_imports_no_numerical_library():
    code = "import sys, levergate.report.html as page; page.render([]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"numpy", b"scipy", b"matplotlib", b"jax"} & set(loaded.split())


def test_an_empty_ledger_says_what_to_do():
    assert "The ledger is empty. Add a lever" in words(render([]))


def test_controls_alone_are_no_findings(campaign):
    assert "No findings" in words(render([row for row in campaign if row.get("control")]))


def test_a_control_that_did_not_pass_heads_the_page(campaign, arm, row):
    placebo = row("placebo", arm(400), arm(500), control=True, passed=False)
    header = render([*campaign, placebo]).partition("</header>")[0]
    assert "Controls not passed placebo." in words(header)


def test_every_link_has_its_own_target_whatever_the_names(bare_row):
    page = render([bare_row(name, "killed") for name in ("a b", "a-b", "a/b", "a b", "é", "ü")])
    targets = re.findall(r'<article id="(.+?)"', page)
    assert len(set(targets)) == 6
    assert [link for link in re.findall(r'href="#(.+?)"', page) if link != "top"] == targets


def test_the_plain_maximum_stands_beside_the_peak(arm, row):
    baseline = arm(400)
    for curve in baseline:
        curve.returns[2, 0] += 4000  # one lucky episode in four, where the curve is at 60%
    assert "(1240.0)" in words(render([row("lever", baseline, arm(500))]))


def test_a_diverged_seed_is_named_and_scored_at_the_floor(arm, row):
    text = words(render([row("lever", arm(400), arm(500, diverged=[3]), ranges=(-50, 1000))]))
    assert "Diverged: candidate seed 3." in text
    assert "candidate 3 diverged -50.0 -50.0 -50.0" in text


def test_long_curves_are_thinned_and_the_page_says_so(arm, row):
    made = row("lever", arm(400), arm(500))
    short = render([made])
    noise = np.random.default_rng(0).normal(450, 50, 100_000).tolist()
    for curves in made["curves"]["Reach"].values():
        curves[0].update(steps=list(range(100_000)), returns=noise)
    long = render([made])
    assert len(long) - len(short) < 10_000
    assert "Thinned" in long
    assert "Thinned" not in short


def test_scores_are_shown_without_curves(arm, row):
    made = row("lever", arm(400), arm(500))
    del made["curves"], made["area"]
    assert "baseline 1 397.5 397.5" in words(render([made]))


@pytest.mark.parametrize(
    ("baseline", "candidate", "shown"),
    [
        ({"level": -400}, {"level": -300}, "+25.0%"),
        ({"level": 400, "seeds": 1}, {"level": 500, "seeds": 2}, "no interval"),
        ({"level": 400, "evaluations": 1}, {"level": 500, "evaluations": 1}, "+25.0%"),
        ({"level": 0, "spread": 0}, {"level": 0, "spread": 0}, "the baseline is zero"),
        ({"level": 4e30, "spread": 1e28}, {"level": 5e30, "spread": 1e28}, "4.00e+30"),
    ],
    ids=["negative", "too few seeds", "one evaluation", "all zero", "huge"],
)
def test_awkward_evidence_gives_a_page_of_numbers(arm, row, baseline, candidate, shown):
    page = render([row("lever", arm(**baseline), arm(**candidate))])
    assert shown in words(page)
    assert not re.search(r"\b(nan|inf|None)\b", page)


def test_no_control_code_reaches_the_page(row_saying):
    page = render([row_saying("a\x1b[31m\x00\x07\udce9b")], title="\x1b[1mbold")
    assert not re.search("[\x00-\x09\x0b-\x1f]", page)
    assert b"<title>bold</title>" in page.encode()


def test_an_incomplete_lever_with_winning_evidence_is_not_a_win(arm, row):
    page = render([row("lever", arm(400), arm(500), verdict="incomplete")])
    overview = words(page.partition('<details class="glossary">')[0])
    assert "1 incomplete" in overview
    assert not re.search(r"\b(win|passed)\b", overview)
    assert "seen so far" in page


def test_unequal_seed_counts_are_not_presented_as_equal(arm, row):
    assert "At least 4 seeds" in words(render([row("lever", arm(400), arm(500, seeds=4))]))
    assert "At least" not in render([row("lever", arm(400), arm(500))])


def test_experiments_still_to_come_are_listed_and_not_counted(campaign):
    text = words(render(campaign, pending=[{"name": "next_up", "profile": "laptop"}]))
    for expected in ("2 of 8 levers won so far", "1 experiment still to come", "next_up (laptop)"):
        assert expected in text
    assert "so far" not in words(render(campaign))


def test_a_quoted_sentence_still_says_that_it_is_post_hoc_stale_or_debug(campaign):
    sentences = " ".join(re.findall(r'<p class="sentence">(.*?)</p>', render(campaign)))
    assert re.findall(r"\((.+?)\)\.", sentences) == ["stale", "post hoc", "debug"]


def test_a_design_with_no_stated_power_says_so(campaign):
    row = {**campaign[2], "power": {"gain": None, "spread": None, "runs": 1}}
    assert "no gain could be stated for 80% power from 1 baseline pilot" in words(render([row]))


def test_the_sentence_says_when_the_gates_and_the_verdict_disagree(campaign):
    assert "but its own gates failed." in render([{**campaign[2], "passed": False}])
    assert "its own gates" not in render(campaign)
