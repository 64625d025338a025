"""Paying for moves along the slowest directions of the state graph beats paying for novelty."""

import pytest

from gates.suites import LOOKS
from levergate import Experiment, Share
from levers.laplacian import Laplacian
from levers.rnd import RND
from worldmodels import SPARSE, TDMPC2

experiment = Experiment(
    baseline=TDMPC2(RND()),
    candidate=TDMPC2(Laplacian()),
    tasks=SPARSE,
    seeds=LOOKS,
    baseline_pilots=5,
)
against_plain = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(Laplacian()),
    tasks=SPARSE,
    seeds=LOOKS,
    baseline_pilots=5,
)


@pytest.mark.mechanism
def test_the_eigenfunctions_do_not_collapse(pilot):
    assert pilot.candidate.least_eigenvalue > 0.1


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


def test_more_seeds_solve_the_tasks(final):
    assert final.solves_more(above=Share(0.4))
