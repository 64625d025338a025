"""The standard gates, for every lever that has no gate file of its own."""

from levergate import Experiment, Unclaimed
from worldmodels import DENSE, TDMPC2, Lever


def against_the_plain_agent(lever):
    return Experiment(
        baseline=TDMPC2(), candidate=TDMPC2(lever), tasks=DENSE, seeds=(5, 10, 15, 20)
    )


levers = Unclaimed(Lever, against_the_plain_agent)


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)
