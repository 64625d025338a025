"""A deeper or an attending trunk models the dynamics better, and so earns more."""

import pytest

from gates.suites import LOOKS
from levergate import Experiment
from levers.backbones import Attention, ResMLP
from levers.jumpy import Jumpy
from worldmodels import PANDA, TDMPC2


def under(backbone, *others):
    return Experiment(
        baseline=TDMPC2(*others),
        candidate=TDMPC2(*others, backbone),
        tasks=PANDA,
        seeds=LOOKS,
        baseline_pilots=5,
    )


resmlp, resmlp_under_jumpy = under(ResMLP()), under(ResMLP(), Jumpy())
attention, attention_under_jumpy = under(Attention()), under(Attention(), Jumpy())


@pytest.mark.mechanism
def test_the_held_out_error_falls_by_a_tenth(pilot):
    assert pilot.candidate.prediction_error <= 0.9 * pilot.baseline.prediction_error


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)
