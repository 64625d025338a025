"""The traps of training loops, on a task in which each would show."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from clock import FALLS_AT_STEP, REPEAT, Clock, clock_trainer

from worldmodels.environment import Environment
from worldmodels.profiles import DEBUG
from worldmodels.summary import summarise
from worldmodels.training import train


@pytest.fixture(scope="module")
def run():
    done = train(clock_trainer(terminates=True), seed=0)
    return done.state, jax.device_get(done.state.replay.steps), done.returns


def test_a_run_makes_exactly_its_budget_of_decisions_and_updates(run):
    state, _, _ = run
    assert state.replay.added == 106 / REPEAT
    assert state.learner.updates == 5 + (53 - 20)


def test_a_decision_is_several_steps_and_earns_all_their_rewards(run):
    _, stored, _ = run
    elapsed = stored.next_observation[:, 1] - stored.observation[:, 1]
    np.testing.assert_array_equal(stored.reward, elapsed)
    assert set(elapsed[stored.terminated == 0]) == {REPEAT}


def test_every_episode_starts_from_a_new_state(run):
    _, stored, _ = run
    tags = stored.observation[stored.observation[:, 1] == 0, 0]
    assert len(set(tags)) == len(tags) > 5


def test_the_last_observation_of_an_episode_is_kept(run):
    _, stored, _ = run
    np.testing.assert_array_equal(stored.next_observation[:, 0], stored.observation[:, 0])
    before_reset = np.nonzero(stored.observation[1:, 1] == 0)
    assert set(stored.next_observation[before_reset][:, 1]) == {FALLS_AT_STEP, 20}


def test_a_time_limit_is_not_termination(run):
    _, stored, _ = run
    tag, step = stored.next_observation[:, :2].T
    np.testing.assert_array_equal(stored.terminated, (tag > 0.5) & (step == FALLS_AT_STEP))
    assert stored.terminated.any() and (step == 20).any()


def test_no_window_crosses_a_reset(run):
    state, _, _ = run
    seen = np.asarray(
        clock_trainer(terminates=True).sample(state, 3, state.streams[0]).observations
    )
    assert (seen[:, :, 0] == seen[0, :, 0]).all()
    assert (np.diff(seen[:, :, 1], axis=0) > 0).all()


def test_an_evaluation_stops_earning_at_termination(run):
    assert set(run[2].ravel()) == {FALLS_AT_STEP, 20}


def test_evaluating_more_often_does_not_change_training(run):
    often = train(clock_trainer(terminates=True, evaluations=9), seed=0).state
    jax.tree.map(np.testing.assert_array_equal, often, run[0])


def test_seeds_and_streams_differ_from_each_other():
    def first_weights(seed, stream):
        trainer = clock_trainer(terminates=True, config=replace(DEBUG.config, stream=stream))
        return jax.tree.leaves(trainer.start(seed).learner.model.params["encoder"])[1].tobytes()

    assert len({first_weights(seed, stream) for seed in (0, 1) for stream in (0, 1)}) == 4


def test_a_diverged_seed_scores_nan_and_spoils_no_later_seed(run):
    config = replace(DEBUG.config, learning_rate=float("inf"))
    assert np.isnan(train(clock_trainer(terminates=True, config=config), seed=0).returns).all()
    np.testing.assert_array_equal(train(clock_trainer(terminates=True), seed=0).returns, run[2])


class Late(Clock):
    """Pays only at an episode's 13th step."""

    def step(self, state, action):
        after = super().step(state, action)
        return after._replace(reward=(after.obs[1] == 13).astype(float))


def test_the_steps_before_the_first_reward_are_counted_once():
    trainer = clock_trainer()._replace(environment=Environment(Late(), REPEAT, 10, False))
    assert summarise(trainer, train(trainer, seed=0)).diagnostics["steps_before_reward"] == 12
