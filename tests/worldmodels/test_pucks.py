"""The puck tasks, against MuJoCo's own engine and closed forms."""

from dataclasses import replace

import jax
import mujoco
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from worldmodels import devices
from worldmodels.entities.simulator import Simulator, scene
from worldmodels.tasks import TASKS

TASK = TASKS["Pucks"]
REST = np.zeros((7, 2), np.float32)
APART = np.float32([[-0.2, 0], [0, 0.25], [0, -0.25], [0.15, 0.25], [0.3, -0.25], [0, 0], [0, 0]])
FOUR = np.arange(7) <= 4


@pytest.fixture(scope="module")
def simulator():
    devices.keep_compiled_programs()
    return Simulator(TASK)


@pytest.fixture(scope="module")
def push(simulator):
    step = devices.compiled(simulator.step, 0)

    def pushed(positions, present, action, decisions):
        state = jax.jit(simulator.state)(positions, REST, REST, present)
        for _ in range(decisions):
            state = step(state, np.float32(action))
        return jax.device_get(state)

    return pushed


@pytest.mark.parametrize(("task", "counts"), [(TASK, {3, 4}), (TASK.crowded, {5, 6})])
def test_starts_have_the_tasks_counts_and_never_overlap(task, counts):
    keys = jax.random.split(jax.random.PRNGKey(0), 200)
    reset = devices.compiled(jax.vmap(Simulator(replace(task, radius=0.05)).reset), 0)
    starts = jax.device_get(reset(keys))
    assert set(starts.present.sum(axis=1) - 1) == counts
    assert 0.29 < abs(starts.positions).max() <= 0.3
    for positions, present in zip(starts.positions, starts.present, strict=True):
        assert pdist(positions[present]).min() >= 0.1


def test_only_held_out_tasks_are_scored_at_five_and_six():
    assert TASK.examination.counts == TASKS["PucksHeldOut"].counts == (3, 4)
    assert TASKS["PucksHeldOut"].examination.counts == (5, 6)


def test_the_reward_is_the_nearness_of_same_colour_pairs_and_a_tenth_of_the_pushers(push):
    state = push(APART, FOUR, (0, 0), decisions=1)
    pusher = np.exp(-np.linalg.norm(APART[1:5] - APART[0], axis=1) / 0.15).mean()
    assert state.reward == pytest.approx((np.exp(-1) + np.exp(-2)) / 2 + 0.1 * pusher, rel=1e-5)


def test_an_observation_has_roles_places_from_the_pusher_and_zeros_for_absent_pucks(push):
    rows = push(APART, FOUR, (0, 0), decisions=0).obs.reshape(7, 7)
    np.testing.assert_allclose(rows[0], [-2 / 3, 0, 0, 0, 1, 0, 0], atol=1e-6)
    np.testing.assert_allclose(rows[1], [2 / 3, 5 / 6, 0, 0, 0, 1, 0], atol=1e-6)
    assert rows[1:5, 4:].argmax(axis=1).tolist() == [1, 2, 1, 2]
    assert not rows[5:].any()


def test_the_pusher_passes_through_absent_pucks_at_force_over_damping(push):
    state = push(APART, FOUR, (0.5, 0), decisions=16)
    np.testing.assert_allclose(state.velocities[0], [0.5, 0], atol=1e-3)
    assert state.positions[0, 0] == pytest.approx(-0.2 + 0.5 * (0.8 - 0.1), abs=3e-3)
    np.testing.assert_array_equal(state.positions[1:], APART[1:])


def test_a_glancing_push_into_a_wall_matches_mujocos_converged_solver(push):
    positions = APART.copy()
    positions[5:] = [[0.1, 0.01], [0.2, 0.03]]
    state = push(positions, np.ones(7, bool), (1, 0), decisions=20)
    model = scene(TASK)
    model.opt.iterations, model.opt.ls_iterations = 100, 50
    data = mujoco.MjData(model)
    data.qpos, data.ctrl = positions.ravel(), (1, 0)
    mujoco.mj_step(model, data, 200)
    assert np.linalg.norm(state.positions[5] - positions[5]) > 0.05
    np.testing.assert_allclose(state.positions.ravel(), data.qpos, atol=1e-3)
