import subprocess
import sys
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from clock import Clock

from levergate import LevergateError
from levergate.arm import Setting
from worldmodels import TDMPC2, environment
from worldmodels.devices import compiled
from worldmodels.distractors import WithDistractors
from worldmodels.environment import Environment
from worldmodels.profiles import LAPTOP, PROFILES
from worldmodels.tasks import PANDA_TASKS, PUCK_TASKS, TASKS, task_named


@pytest.fixture(scope="module")
def cartpole():
    return TDMPC2().trainer(Setting("debug", "CartpoleSwingup")).environment


def test_the_tasks_and_their_time_limits_are_playgrounds():
    from mujoco_playground import dm_control_suite, registry

    names = set(TASKS) - set(PUCK_TASKS)
    assert names == {*dm_control_suite.ALL_ENVS, *PANDA_TASKS}
    for name in names:
        assert TASKS[name].episode_steps == registry.get_default_config(name).episode_length


def test_a_decision_moves_the_cart_as_two_steps_of_mujoco_itself_do(cartpole):
    import mujoco

    start = compiled(cartpole.reset, 0)(jax.random.PRNGKey(0))
    after = compiled(cartpole.step, 0)(start, jnp.array([0.7]))
    model = cartpole.simulator.mj_model
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.ctrl = start.physics.data.qpos, start.physics.data.qvel, 0.7
    mujoco.mj_step(model, data, nstep=2)
    np.testing.assert_allclose(after.observation[-2:], data.qvel, rtol=1e-3)
    assert not after.terminated


class Relay:
    """What it shows at a step was in `far` three steps before. Nothing reads `log`."""

    action_size = 1

    class State(NamedTuple):
        obs: jax.Array
        reward: jax.Array
        done: jax.Array
        near: jax.Array
        middle: jax.Array
        far: jax.Array
        log: jax.Array

    def reset(self, key):
        return self.State(jnp.zeros(1), 0.0, 0.0, 1.0, 2.0, 3.0, 4.0)

    def step(self, it, action):
        return self.State(it.near[None], 0.0, 0.0, it.middle, it.far, action[0], it.log + it.far)


def test_a_state_keeps_what_only_a_much_later_step_reads_and_drops_what_none_does():
    relay = environment.Environment(Relay(), 1, 10, terminates=False)
    outcome, shown = relay.reset(jax.random.PRNGKey(0)), []
    for _ in range(4):
        outcome = relay.step(outcome, jnp.array([7.0]))
        shown += outcome.observation.tolist()
    assert shown == [1, 2, 3, 7]
    assert outcome.physics.log is None


def test_physics_never_multiplies_at_reduced_precision(cartpole):
    program = jax.jit(cartpole.step).lower(cartpole.blank, jnp.zeros(1)).as_text()
    products = [line for line in program.splitlines() if "dot_general" in line]
    assert products and all("HIGHEST" in line for line in products)


def test_a_panda_task_loads_from_a_local_folder(public_data, monkeypatch):
    monkeypatch.setenv("LEVERGATE_MENAGERIE", str(public_data / "menagerie"))
    spaces = TDMPC2().trainer(Setting("debug", "PandaPickCube")).environment.spaces
    assert (spaces.action_size, spaces.terminates) == (8, True)


def test_a_folder_without_the_panda_model_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("LEVERGATE_MENAGERIE", str(tmp_path))
    with pytest.raises(LevergateError, match="has no franka_emika_panda folder"):
        environment.load(TASKS["PandaOpenCabinet"], 1, 150)


def test_the_paper_profile_counts_steps_and_decisions_as_the_official_agent_does():
    _, config, schedule = PROFILES["paper"].resolve("CheetahRun")
    assert (schedule.decisions, schedule.random_decisions, config.discount) == (500_000, 2500, 0.99)
    budget = TDMPC2().budget(Setting("paper", "CheetahRun"))
    assert budget.evaluation_steps == tuple(range(50_000, 1_000_001, 50_000))
    assert (budget.updates, budget.episodes) == (500_000, 10)


@pytest.mark.parametrize("profile", PROFILES)
def test_every_task_has_a_budget_that_ends_on_an_evaluation(profile):
    for task in TASKS:
        budget = TDMPC2().budget(Setting(profile, task))
        assert budget.evaluation_steps[-1] == budget.steps


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        (Setting("laptop", "CartpoleSwingUp"), "did you mean 'CartpoleSwingup'"),
        (Setting("desktop", "CartpoleSwingup"), "unknown profile 'desktop'"),
        (Setting("laptop", "CartpoleSwingup", 100), "must be at least 3040"),
    ],
)
def test_a_bad_setting_is_refused(setting, message):
    with pytest.raises(LevergateError, match=message):
        TDMPC2().budget(setting)


def test_importing_the_agent_loads_no_simulator_and_reserves_no_gpu_memory(monkeypatch):
    monkeypatch.delenv("XLA_PYTHON_CLIENT_PREALLOCATE")
    program = """
import os, sys, worldmodels
print(os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"], "mujoco" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"false", b"False"]


def test_distractors_are_a_stationary_autoregression_beside_unchanged_physics():
    plain, distracted = (
        Environment(it, 1, 10, False) for it in (Clock(), WithDistractors(Clock(), 4000))
    )
    key, action = jax.random.PRNGKey(3), jnp.ones(1)
    first, bare = distracted.reset(key), plain.reset(key)
    second = distracted.step(first, action)
    third = distracted.step(second, action)
    np.testing.assert_array_equal(second.observation[:3], plain.step(bare, action).observation)
    noise = np.stack([it.observation[3:] for it in (first, second, third)])
    assert distracted.spaces.observation_size == 4003
    np.testing.assert_allclose(noise.std(axis=1), 1, atol=0.04)
    np.testing.assert_allclose(np.corrcoef(noise)[0], [1, 0.95, 0.95**2], atol=0.01)


def test_a_distracted_task_has_the_schedule_of_its_plain_one():
    plain, distracted = (LAPTOP.resolve(it) for it in ("ReacherEasy", "ReacherEasy+32"))
    assert (distracted[0].distractors, distracted[1:]) == (32, plain[1:])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Pucks+8", "suit Playground's tasks"),
        ("CheetahRun+5000", "up to 4,096"),
        ("Cheetah+8", "did you mean 'CheetahRun'"),
        ("CheetahRun+0", "unknown task"),
    ],
)
def test_distractors_that_cannot_be_had_are_refused(name, message):
    with pytest.raises(LevergateError, match=message):
        task_named(name)
