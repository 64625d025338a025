"""Every lever through real training. Arms that differ only in coefficients share one program."""

import math
from dataclasses import fields, replace
from functools import cache

import pytest
from clock import clock_trainer

from levergate.arm import Setting
from levergate.pilot import why_dead
from levers.backbones import Attention, ResMLP
from levers.behavioural_clustering import BehaviouralClustering
from levers.bisimulation import Bisimulation
from levers.community_skills import CommunitySkills
from levers.consistency_horizon import ConsistencyHorizon
from levers.entity_entropy import EntityEntropy
from levers.geometric_clustering import GeometricClustering
from levers.jump_length import JumpLength
from levers.jumpy import Jumpy
from levers.laplacian import Laplacian
from levers.latent_si2e import LatentSI2E
from levers.rnd import RND
from levers.si2e import SI2E
from levers.uncertain_horizon import UncertainHorizon
from levers.value_equivalence import ValueEquivalence
from levers.vcse import VCSE
from worldmodels import EntityGraph, diagnostics, hooks
from worldmodels.profiles import DEBUG
from worldmodels.summary import summarise
from worldmodels.training import train

LOSSES = GeometricClustering(), BehaviouralClustering(), Bisimulation()
BONUSES = RND(), Laplacian(), VCSE(), SI2E(), LatentSI2E()
JUMPY = Jumpy(k=2, jumps=3)


def off(lever):
    return replace(lever, **{it.name: 0.0 for it in fields(lever) if it.name.endswith("weight")})


@cache
def trained(*levers):
    config = DEBUG.config
    for lever in levers:
        config = lever.configure(config)
    trainer = clock_trainer(*levers, config=config, steps=160)
    return trainer, train(trainer, seed=0)


def run(*levers):
    return summarise(*trained(*levers))


def assert_live_and_measurable(lever, arm, other):
    assert why_dead(hooks.name_of(lever), [(run(*arm), run(*other))]) is None
    trainer, progress = trained(*arm)
    measured = diagnostics.measure(trainer, progress.state, [lever])
    assert set(measured) == set(hooks.diagnostics_of(lever))
    assert all(map(math.isfinite, measured.values()))


def test_every_loss_and_bonus_at_strength_zero_reproduces_the_baseline():
    levers = tuple(map(off, LOSSES + BONUSES))
    assert run(*levers).traces == run().traces
    assert set(run(*levers).inert) == set(map(hooks.name_of, levers))


@pytest.mark.parametrize("lever", LOSSES + BONUSES, ids=hooks.name_of)
def test_each_loss_moves_the_world_model_and_each_bonus_the_stored_reward(lever):
    arm = tuple(it if it is lever else off(it) for it in LOSSES + BONUSES)
    assert_live_and_measurable(lever, arm, ())
    moved = "world model's parameters" if lever in LOSSES else "stored rewards"
    assert run(*arm).traces[moved] != run().traces[moved]


@pytest.mark.parametrize("lever", [ResMLP(), Attention(), ConsistencyHorizon(5)], ids=hooks.name_of)
def test_each_change_to_the_model_is_live(lever):
    assert_live_and_measurable(lever, (lever,), ())


def test_the_jumpy_model_is_live():
    assert_live_and_measurable(JUMPY, (JUMPY,), ())


def test_value_equivalence_is_live_and_at_strength_zero_reproduces_jumpy():
    lever = ValueEquivalence(weight=1000.0)  # the clock's states hardly differ in value
    assert_live_and_measurable(lever, (JUMPY, lever), (JUMPY,))
    assert run(JUMPY, off(lever)).traces == run(JUMPY).traces


@pytest.mark.parametrize("lever", [JumpLength(), UncertainHorizon()], ids=hooks.name_of)
def test_each_gate_on_the_jumps_is_live(lever, monkeypatch):
    # So short a run has a node for each state, and a fifth of its edges would leave no boundary.
    monkeypatch.setattr("levers._graphs.strongest_share", lambda graph, *_: graph)
    assert_live_and_measurable(lever, (JUMPY, lever), (JUMPY,))


def test_a_gate_acts_unlike_its_constant_control():
    gated, constant = (run(JUMPY, UncertainHorizon(flatness=it)) for it in (0.0, 1.0))
    assert gated.traces["actions"] != constant.traces["actions"]


def test_skills_act_in_evaluation_and_leave_training_alone():
    lever = off(CommunitySkills(skill_horizon=3))
    assert run(lever).traces == run().traces  # the clock pays the same for any action
    actions = [
        trainer.evaluate(progress.state, progress.state.streams[0]).steps.action
        for trainer, progress in (trained(lever), trained())
    ]
    assert (actions[0] != actions[1]).mean() > 0.5
    trainer, progress = trained(lever)
    assert all(map(math.isfinite, diagnostics.measure(trainer, progress.state, [lever]).values()))


def test_entity_entropy_is_live_and_at_strength_zero_reproduces_the_entity_graph():
    arms = EntityGraph(), EntityGraph(EntityEntropy(0.0)), EntityGraph(EntityEntropy())
    trainers = [arm.trainer(Setting("debug", "PucksEasyHeldOut")) for arm in arms]
    plain, zero, live = (summarise(it, train(it, seed=0)) for it in trainers)
    assert zero.traces == plain.traces
    assert why_dead("EntityEntropy", [(live, plain)]) is None
