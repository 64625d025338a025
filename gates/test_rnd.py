"""A bonus for unfamiliar states finds sparse rewards sooner, and so raises the task's return."""

import pytest

from levergate import Experiment
from levers.rnd import RND
from worldmodels import SPARSE, TDMPC2

experiment = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(RND()),
    tasks=SPARSE,
    seeds=(5, 10),
    pilots=3,
)


@pytest.mark.mechanism
def test_unseen_states_earn_twice_the_bonus(pilot):
    assert pilot.candidate.novelty_ratio >= 2


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


def test_more_seeds_solve_two_tasks_in_three(final):
    assert final.solves_more(above=400, on=2 / 3)
