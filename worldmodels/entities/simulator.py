"""The puck tasks in MJX: push pucks of the same colour together."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from jax import Array
from mujoco import mjx

from worldmodels.entities.layout import COLOURS, ROLES, SAME_COLOUR, SLOTS
from worldmodels.tasks import Pucks

SUBSTEPS = 10
_REACH = 0.15  # of the reward's kernel, in metres
_ROLES = np.eye(ROLES, dtype=np.float32)[[0, *(1 + colour for colour in COLOURS)]]

_WORLD = """
<mujoco>
  <option timestep="0.005" gravity="0 0 0" iterations="2" ls_iterations="4"/>
  <default>
    <joint type="slide" damping="1" range="-{limit} {limit}"/>
    <geom type="sphere" size="{radius}" mass="0.1" condim="1"/>
    <motor ctrlrange="-1 1"/>
  </default>
  <worldbody>{bodies}</worldbody>
  <actuator><motor joint="x0"/><motor joint="y0"/></actuator>
</mujoco>
"""
_BODY = '<body><joint name="x{0}" axis="1 0 0"/><joint name="y{0}" axis="0 1 0"/><geom/></body>'


class State(NamedTuple):
    positions: Array  # [slot, 2], in metres
    velocities: Array
    accelerations: Array  # where the solver starts
    present: Array  # [slot]
    obs: Array
    reward: Array
    done: Array


def scene(task: Pucks) -> Any:
    bodies = "".join(map(_BODY.format, range(SLOTS)))
    text = _WORLD.format(limit=task.limit, radius=task.radius, bodies=bodies)
    return mujoco.MjModel.from_xml_string(text)


class Simulator:
    """One scene serves every count, so that one compiled loop can train on several."""

    action_size = 2

    def __init__(self, task: Pucks) -> None:
        self.task, model = task, scene(task)
        self._model, self._blank = (
            mjx.put_model(model, impl="jax"),
            mjx.make_data(model, impl="jax"),
        )

    def reset(self, key: Array) -> State:
        count_key, key = jax.random.split(key)
        present = jnp.arange(SLOTS) <= jax.random.choice(count_key, jnp.array(self.task.counts))
        pairs = jnp.triu(present[:, None] & present, 1)

        def draw(attempt: tuple[Array, Array]) -> tuple[Array, Array]:
            key, place_key = jax.random.split(attempt[0])
            return key, self.task.limit * jax.random.uniform(place_key, (SLOTS, 2), minval=-1)

        def overlaps(attempt: tuple[Array, Array]) -> Array:
            return jnp.any(pairs & (_distances(attempt[1]) < 2 * self.task.radius))

        rest = jnp.zeros((SLOTS, 2))
        return self.state(jax.lax.while_loop(overlaps, draw, (key, rest))[1], rest, rest, present)

    def step(self, state: State, action: Array) -> State:
        # An absent puck floats at a height of its own, where it touches nothing.
        heights = jnp.where(state.present, 0.0, jnp.arange(SLOTS))
        model = self._model.replace(body_pos=self._model.body_pos.at[1:, 2].set(heights))

        def substep(motion: tuple[Array, ...], _: None) -> tuple[tuple[Array, ...], None]:
            qpos, qvel, qacc = motion
            data = self._blank.replace(qpos=qpos, qvel=qvel, qacc_warmstart=qacc, ctrl=action)
            data = mjx.step(model, data)
            return (data.qpos, data.qvel, data.qacc), None

        motion, _ = jax.lax.scan(substep, tuple(it.ravel() for it in state[:3]), length=SUBSTEPS)
        positions, velocities, accelerations = (it.reshape(SLOTS, 2) for it in motion)
        return self.state(positions, velocities, accelerations, state.present)

    def state(
        self, positions: Array, velocities: Array, accelerations: Array, present: Array
    ) -> State:
        seen = positions.at[1:].add(-positions[0])
        rows = jnp.concatenate([seen / self.task.limit, velocities, _ROLES], axis=1)
        observation = jnp.where(present[:, None], rows, 0.0).ravel()
        nearness, pucks = jnp.exp(-_distances(positions) / _REACH), present[1:]
        first, second = np.transpose(SAME_COLOUR)
        together = jnp.mean(nearness[1 + first, 1 + second], where=pucks[first] & pucks[second])
        reward = together + self.task.pusher_weight * jnp.mean(nearness[0, 1:], where=pucks)
        return State(positions, velocities, accelerations, present, observation, reward, 0 * reward)


def _distances(positions: Array) -> Array:
    distances: Array = jnp.linalg.norm(positions[:, None] - positions, axis=-1)
    return distances
