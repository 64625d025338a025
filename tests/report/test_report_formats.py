import pytest

from levergate.report import formats


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (1015.66, "1015.7"),
        (-506.04, "-506.0"),
        (12.345, "12.3"),
        (0.012345, "0.0123"),
        (123456.7, "123457"),
        (-0.0, "0"),
        (2.5e-7, "2.50e-07"),
        (3e30, "3.00e+30"),
        (None, "-"),
        (float("nan"), "-"),
    ],
)
def test_a_score_keeps_three_figures_at_any_size(value, written):
    assert formats.score(value) == written


@pytest.mark.parametrize(
    ("share", "written"),
    [(0.25, "+25.0%"), (-0.031, "-3.1%"), (2.5, "+250%"), (0, "0%"), (-0.0002, "-0.02%")],
)
def test_a_gain_is_zero_only_when_it_is_zero(share, written):
    assert formats.gain(share) == written


@pytest.mark.parametrize(("alpha", "level"), [(0.025, "95%"), (0.0025, "99.5%"), (0.02, "96%")])
def test_a_one_sided_level_is_named_by_its_two_sided_coverage(alpha, level):
    assert formats.level(alpha) == level


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[31mred\x1b[0m", "red"),
        ("\x1b]0;title\x07name", "name"),
        ("over\rwritten", "over\\rwritten"),
        ("\x9b2J", "\\x9b2J"),
        ("left\u202eright", "left\\u202eright"),
        ("caf\udce9", "caf\\udce9"),
        ("δ ≥ 0.1\r\n\tindented", "δ ≥ 0.1\n    indented"),
    ],
)
def test_control_codes_are_dropped_or_spelled_out(text, shown):
    assert formats.printable(text) == shown


def test_quantities_are_counts_scores_or_words():
    values = [100_000, 2e6, 31.54, None, "MPPI", {"samples": 1024, "horizon": 3}]
    written = ["100,000", "2,000,000", "31.5", "-", "MPPI", "samples 1,024, horizon 3"]
    assert [formats.quantity(value) for value in values] == written


def test_a_p_value_is_never_written_as_zero():
    assert [formats.p_value(value) for value in (0.0, 0.01234)] == ["p < 0.0001", "p = 0.012"]
