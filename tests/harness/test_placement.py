from types import SimpleNamespace

import pytest

from levergate.placement import Placement, Seat

A, B = SimpleNamespace(program="a"), SimpleNamespace(program="b")


@pytest.fixture
def seats():
    return Seat({}), Seat({})


@pytest.fixture
def placement(seats):
    """The first seat took 30 s over its first job of program a, and began another at once."""
    placement = Placement()
    placement.note_finished(seats[0], "a", now=30)
    seats[0].jobs, seats[0].since = [A], 30
    return placement


def test_a_worker_prefers_what_it_has_compiled_and_else_what_no_other_has(placement, seats):
    assert placement.choose(seats[0], seats, [B, A], now=99) is A
    assert placement.choose(seats[1], seats, [A, B], now=99) is B


def test_a_second_worker_compiles_a_program_only_when_that_would_finish_sooner(placement, seats):
    # With four jobs waiting, the first worker needs five times the pace of the one in hand,
    # against the 15 s in which a second one starts.
    assert placement.choose(seats[1], seats, [A] * 4, now=32.9) is None
    assert placement.choose(seats[1], seats, [A] * 4, now=33.1) is A
