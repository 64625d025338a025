"""The page as a reader meets it: moved elsewhere, and opened from disk in Chromium."""

import csv
import shutil

import pytest

from levergate.report.html import render

sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")

WINDOW = {"width": 1280, "height": 900}


@pytest.fixture(scope="module")
def context():
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_context(viewport=WINDOW, offline=True)
        browser.close()


@pytest.fixture
def tab(context):
    tab = context.new_page()
    yield tab
    tab.close()


@pytest.fixture
def visit(tab, tmp_path):
    def open_moved_copy(rows, **options):
        written = tmp_path / "index.html"
        written.write_text(render(rows, **options), encoding="utf-8")
        (tmp_path / "sent on").mkdir()
        tab.goto(written.rename(tmp_path / "sent on" / "results.html").as_uri())

    return open_moved_copy


def texts(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def ledger_row(tab, name):
    return tab.locator(".ledger tbody tr", has=tab.get_by_role("link", name=name, exact=True))


def tab_to(tab, text):
    """Press Tab until the focus is on what has this text or label."""
    for _ in range(60):
        tab.keyboard.press("Tab")
        focused = tab.locator(":focus")
        if text in (*texts(focused), focused.get_attribute("aria-label")):
            return
    pytest.fail(f"the keyboard does not reach {text}")


def names(tab):
    return texts(tab.locator(".ledger tbody a:visible"))


def test_the_page_asks_for_nothing_but_itself(tab, visit, campaign):
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    visit(campaign)
    assert requests == [tab.url]
    assert complaints == []
    assert tab.locator("img, iframe, object, [src]").count() == 0


def test_the_first_screen_says_what_worked(tab, visit, campaign):
    visit(campaign)
    assert texts(tab.locator(".answer"))[0].startswith("2 of 8 levers won: quarter_more, lucky UNC")
    assert "no gain falsified" in texts(ledger_row(tab, "quarter_more"))[0]
    assert texts(tab.locator(".counts li"))[:4] == [
        "2 win 1 with caveats",
        "1 harmful",
        "1 null 1 with caveats",
        "1 inconclusive 1 with caveats",
    ]
    assert texts(tab.locator("#levers a"))[:2] == ["quarter_more", "lucky"]
    assert texts(tab.locator("#debug a")) == ["tried_out"]
    assert texts(tab.locator("#controls a")) == ["consistency"]
    ledger = tab.locator("#levers").bounding_box()
    assert ledger["y"] + ledger["height"] < WINDOW["height"]


def test_rows_share_the_axis_that_heads_their_column(tab, visit, campaign):
    def middle(locator):
        box = locator.first.bounding_box()
        return box["x"] + box["width"] / 2

    visit(campaign)
    ruler = tab.locator("#levers .forest-ruler")
    zero, twenty = (middle(ruler.get_by_text(label, exact=True)) for label in ("0", "+20%"))
    for name, planted in {"quarter_more": 25, "no_effect": 0, "quarter_less": -25}.items():
        drawn = middle(ledger_row(tab, name).locator(".estimate path"))
        assert 20 * (drawn - zero) / (twenty - zero) == pytest.approx(planted, abs=0.5)


def test_inconclusive_differs_from_null_without_colour(tab, visit, campaign):
    def shape(name):
        return ledger_row(tab, name).evaluate(
            """row => [
                getComputedStyle(row.querySelector(".verdict"), "::before").content,
                getComputedStyle(row.querySelector(".verdict")).borderStyle,
                getComputedStyle(row.querySelector(".interval")).strokeDasharray,
            ]"""
        )

    visit(campaign)
    assert all(a != b for a, b in zip(shape("noisy"), shape("no_effect"), strict=True))


def test_caveats_show_in_the_ledger_and_again_on_the_lever(tab, visit, campaign):
    visit(campaign)
    for name, caveats in {
        "quarter_more": [],
        "noisy": ["POST HOC"],
        "no_effect": ["STALE"],
        "lucky": ["UNCALIBRATED", "FAILS HOLM"],
        "tried_out": ["DEBUG"],
    }.items():
        assert texts(ledger_row(tab, name).locator(".caveat:visible")) == caveats
        assert texts(tab.locator(f"article[id^={name}] .banner b:visible")) == caveats


def test_the_keyboard_reaches_a_lever_and_all_that_is_known_of_it(tab, visit, campaign):
    visit(campaign)
    tab_to(tab, "quarter_more")
    tab.keyboard.press("Enter")
    tab.wait_for_url("**#quarter_more-laptop")
    (shown,) = texts(tab.locator("article:target"))
    for expected in (
        "Latents that change slowly make planning easier.",
        "TDMPC2(QuarterMore())",
        "passed test_peak def test_peak(peak): assert peak.wins(by=0.10)",
        "Reach 5 400.0 500.0 +100.0 [+94.2, +105.8] 40.0 win",
        "candidate 4 505.0 505.0",
        "The win survives Holm's correction",
        "Run on two cores.",
        "Performance profile, final",
        "5 0.025 stop",
        "It beats the baseline: +25.0% on peak and +25.0% on final, over 5 seeds and 1 task.",
        "peak.wins(by=0.1)True: +100.0 [+94.2, +105.8]",
        "80% power at a gain of 20.0%, from a spread of 8.0% among 3 baseline pilots a task.",
        "redundant falsified No gain was predicted, and the lever won.",
        "Reach baseline 100,000 31.5 - candidate 100,000 - 52,480",
        "recorded in reports/evidence/laptop/quarter_more",
        "Train it again pytest gates/test_quarter_more.py --gate-rerun",
        "jax 0.10.2",
    ):
        assert expected in shown
    assert tab.locator("article:target .curves .seed:visible").count() == 10


def test_a_killed_lever_shows_the_check_and_the_pilot_that_killed_it(tab, visit, campaign):
    visit(campaign)
    (shown,) = texts(tab.locator("#dead-laptop"))
    for expected in ("failed test_latents_move_less", "assert 0.75 < 0.25", "candidate 0.750"):
        assert expected in shown
    assert "candidate.drift = 0.75, baseline.drift = 0.25" in texts(ledger_row(tab, "dead"))[0]


def test_markup_in_users_text_stays_text(tab, visit, row_saying):
    markup = "\"'></title></svg></pre><blink x=1>{{ 7 * 7 }} &amp;</blink>"
    made = row_saying(markup)
    visit([made, {**made, "verdict": "error", "control": True, "profile": markup}], title=markup)
    assert tab.locator("blink").count() == 0
    assert tab.title() == markup
    for place in (
        "h1",
        "#levers a",
        ".reason",
        ".hypothesis",
        "pre",
        ".command",
        ".tasks figcaption",
    ):
        assert texts(tab.locator(place))[0] == markup


def test_26_tasks_with_long_names_stay_inside_the_window(tab, visit, arm, row):
    tasks = [f"{'VeryLongTaskName' * 6}{index}" for index in range(26)]
    arms = [dict.fromkeys(tasks, arm(level, seeds=3)) for level in (400, 500)]
    visit([row("long_name" * 20, *arms)])
    assert tab.locator(".curves:visible").count() == 26
    for width in (1280, 800, 390):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") == width


def test_print_unfolds_the_scores_and_fits_a_portrait_sheet(tab, visit, arm, row):
    tasks = ("PandaPickCubeOrientation", "CartpoleSwingup")
    visit([row("lever", *(dict.fromkeys(tasks, arm(level, 900)) for level in (1400, 1500)))])
    assert "Arm Seed" not in texts(tab.locator(".tasks"))[0]
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 700, "height": 1000})
    assert "Arm Seed" in texts(tab.locator(".tasks"))[0]
    assert tab.evaluate("document.documentElement.scrollWidth") == 700


def test_the_keyboard_sorts_by_value_and_rows_without_one_stay_last(tab, visit, campaign):
    visit(campaign)
    planted = ["quarter_more", "lucky", "noisy", "no_effect", "quarter_less"]
    tab_to(tab, "Final gain")
    for order, expected in {"descending": planted, "ascending": planted[::-1]}.items():
        tab.keyboard.press("Enter")
        assert names(tab)[:5] == expected
        assert texts(tab.locator(f"[aria-sort={order}]")) == ["Final gain"]
    tab.locator("#levers").get_by_role("button", name="Name").click()
    assert names(tab)[:3] == ["broken", "dead", "half_run"]


def test_filters_combine_and_hide_the_sections_too(tab, visit, campaign):
    visit(campaign)
    tab_to(tab, "2 win 1 with caveats")
    tab.keyboard.press("Space")
    assert names(tab) == ["quarter_more", "lucky"]  # and not the control or debug run that won
    tab.get_by_label("no caveats").check()
    assert names(tab) == ["quarter_more"]
    assert tab.locator("article:visible").count() == 1
    assert texts(tab.locator("output")) == ["Showing 1 of 10"]
    tab.locator(".answer").get_by_role("link", name="lucky").click()
    assert tab.locator("article:target").is_visible()
    for words, expected in {"SLOWLY latents": ["quarter_more"], "post hoc": ["noisy"]}.items():
        tab.get_by_label("Filter").fill(words)
        assert names(tab) == expected


def test_thirty_levers_show_every_interval_on_the_first_screen(tab, visit, campaign):
    won, dead = campaign[2], campaign[7]
    visit([{**(won if at < 20 else dead), "name": f"lever_{at}"} for at in range(30)])
    last = tab.locator("#levers .forest").last.bounding_box()
    assert last["y"] + last["height"] < WINDOW["height"]


def test_the_page_hands_over_its_own_table(tab, visit, campaign):
    visit([{**campaign[2], "name": "50% #1 é"}])
    with tab.expect_download() as download:
        tab.get_by_role("link", name="CSV").click()
    with download.value.path().open(encoding="utf-8") as file:
        assert [line["name"] for line in csv.DictReader(file)] == ["50% #1 é"]


def test_a_long_ledger_draws_a_lever_when_it_is_reached_or_printed(tab, visit, campaign):
    visit([{**campaign[2], "name": f"lever_{at}"} for at in range(60)])
    assert tab.locator(".curves").count() < 5
    ledger_row(tab, "lever_40").get_by_role("link").click()
    tab.wait_for_selector("#lever_40-laptop .curves")
    sync_api.expect(tab.locator("#lever_40-laptop h2")).to_be_in_viewport()
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert tab.locator(".curves").count() == 60


def test_without_scripts_all_is_there_but_the_controls(context, tmp_path, campaign):
    page = tmp_path / "index.html"
    page.write_text(render([campaign[2]] * 60), encoding="utf-8")
    tab = context.browser.new_page(java_script_enabled=False)
    tab.goto(page.as_uri())
    assert (tab.locator(".curves").count(), tab.locator("input:visible").count()) == (60, 0)
    tab.close()
