"""Paying for states that are rare among those of like value finds sparse rewards sooner.

SI2E discounts what is rare only by its cluster, and the learned latent should serve it better than
a random projection does.
"""

import pytest

from gates.suites import LOOKS
from levergate import Experiment, Reference, falsifies_the_criterion
from levers.latent_si2e import LatentSI2E
from levers.rnd import RND
from levers.si2e import SI2E
from levers.vcse import VCSE
from worldmodels import SPARSE, TDMPC2


def comparing(name, candidate, baseline, **options):
    return Experiment(
        name=name,
        baseline=TDMPC2(baseline),
        candidate=TDMPC2(candidate),
        tasks=SPARSE,
        seeds=LOOKS,
        pilots=3,
        references={"rnd": Reference(TDMPC2(RND()))},
        **options,
    )


vcse = comparing("vcse", VCSE(), RND(), baseline_pilots=5)
si2e = comparing("si2e", SI2E(), RND(), baseline_pilots=5, abstraction=True)
latent = comparing("latent_si2e", LatentSI2E(), RND(), baseline_pilots=5, abstraction=True)
over_vcse = comparing("si2e.against_vcse", SI2E(), VCSE())
over_si2e = comparing("latent_si2e.against_si2e", LatentSI2E(), SI2E())


@pytest.mark.mechanism
@pytest.mark.experiment(si2e, latent, over_vcse, over_si2e)
def test_the_centroid_term_varies(pilot):
    assert pilot.candidate.centroid_term_deviation > 0.01


@pytest.mark.mechanism
def test_some_seed_finds_reward_before_rnd(pilot):
    """RND's pilot has the same seed, and so the same random start."""
    pairs = (arm.each("steps_before_reward") for arm in (pilot.candidate, pilot.rnd))
    assert any(ours < theirs for ours, theirs in zip(*pairs, strict=True))


def test_peak(peak):
    assert peak.wins(by=0.10)


def test_final(final):
    assert final.wins(by=0.10)


def test_it_wins_on_half_the_tasks(final):
    assert final.wins(by=0.10, on=0.5)


@pytest.mark.experiment(si2e, latent)
def test_the_criterion_survives(pilot, peak, final):
    assert not falsifies_the_criterion(pilot, peak, final)
