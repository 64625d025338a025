"""A bonus for unfamiliar states finds sparse rewards sooner, and so raises the task's return."""

from statistics import median

import pytest

from gates.suites import LOOKS
from levergate import Experiment, Share
from levers.rnd import RND
from worldmodels import SPARSE, TDMPC2

experiment = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(RND()),
    tasks=SPARSE,
    seeds=LOOKS,
    baseline_pilots=5,
)


@pytest.mark.mechanism
def test_unseen_states_earn_twice_the_bonus(pilot):
    assert median(pilot.candidate.each("novelty_ratio")) >= 2


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


def test_more_seeds_solve_half_the_tasks(final):
    assert final.solves_more(above=Share(0.4), on=0.5)
