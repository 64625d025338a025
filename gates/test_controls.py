"""The harness finds an effect that is there, and does not find one that is not."""

import pytest

from levergate import Experiment
from worldmodels import TDMPC2
from worldmodels.controls import NoConsistency, Placebo

# The gap is widest here, since the agent without the loss later begins to catch up.
STEPS = {"laptop": 16_000}

real_effect = Experiment(
    baseline=TDMPC2(NoConsistency()),
    candidate=TDMPC2(),
    tasks=["CartpoleSwingup"],
    steps=STEPS,
    seeds=(6, 12),
    control=True,
)

placebo = Experiment(
    baseline=TDMPC2(),
    candidate=TDMPC2(Placebo()),
    tasks=["CartpoleSwingup"],
    steps=STEPS,
    seeds=6,
    margin=0.15,
    control=True,
)


@pytest.mark.experiment(real_effect)
@pytest.mark.xfail("config.option.gate_profile == 'debug'", reason="debug agents do not learn")
def test_the_consistency_loss_wins(peak, final):
    assert peak.wins(by=0.10)
    assert final.wins(by=0.10)


@pytest.mark.experiment(placebo)
def test_another_random_stream_does_not_win(peak, final):
    assert not (peak.wins() and final.wins())
