"""The page as a reader meets it: moved elsewhere, and opened from disk in Chromium."""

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
    return tab.locator(".ledger tbody", has=tab.get_by_role("link", name=name, exact=True))


def test_the_page_asks_for_nothing_but_itself(tab, visit, campaign):
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    visit(campaign)
    assert requests == [tab.url]
    assert complaints == []
    assert tab.locator("script, img, iframe, object, [src]").count() == 0


def test_the_first_screen_says_what_worked(tab, visit, campaign):
    visit(campaign)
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
    tab.keyboard.press("Tab")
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
        "steps 100,000 100,000",
        "jax 0.10.2",
    ):
        assert expected in shown
    assert tab.locator("article:target .curves .seed:visible").count() == 10


def test_a_killed_lever_shows_the_check_and_the_pilot_that_killed_it(tab, visit, campaign):
    visit(campaign)
    (shown,) = texts(tab.locator("#dead-laptop"))
    for expected in ("failed test_latents_move_less", "assert 0.75 < 0.25", "drift 0.250 0.750"):
        assert expected in shown


def test_markup_in_users_text_stays_text(tab, visit, row_saying):
    markup = "\"'></title></svg></pre><blink x=1>{{ 7 * 7 }} &amp;</blink>"
    made = row_saying(markup)
    visit([made, {**made, "verdict": "error", "control": True, "profile": markup}], title=markup)
    assert tab.locator("blink").count() == 0
    assert tab.title() == markup
    for place in ("h1", "#levers a", ".reason", ".hypothesis", "pre", ".tasks figcaption"):
        assert texts(tab.locator(place))[0] == markup


def test_26_tasks_with_long_names_stay_inside_the_window(tab, visit, arm, row):
    tasks = [f"{'VeryLongTaskName' * 6}{index}" for index in range(26)]
    arms = [dict.fromkeys(tasks, arm(level, seeds=3)) for level in (400, 500)]
    visit([row("long_name" * 20, *arms)])
    assert tab.locator(".curves:visible").count() == 26
    for width in (1280, 390):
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
