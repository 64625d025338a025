"""The tasks, described without importing a simulator."""

import difflib
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from levergate.errors import LevergateError
from levergate.stats import ScoreRange

MENAGERIE_VARIABLE = "LEVERGATE_MENAGERIE"
MOST_DISTRACTORS = 4096


@dataclass(frozen=True)
class Task:
    name: str
    episode_steps: int = 1000  # the native time limit
    terminates: bool = False
    highest_reward: float | None = 1.0  # of one step; none is negative
    ceiling: float | None = None  # the best return that is reachable, where well below the bound
    cyclic: bool = False  # whether good behaviour is a gait, and the observation its joint state

    def score_range(self, episode_steps: int) -> ScoreRange:
        high = None if self.highest_reward is None else self.highest_reward * episode_steps
        return ScoreRange(0.0, high, self.ceiling if episode_steps == self.episode_steps else None)

    @property
    def examination(self) -> "Task":
        """What evaluations run."""
        return self

    @property
    def plain_name(self) -> str:
        """The name under which a profile sets its schedule."""
        return self.name

    def simulator(self) -> Any:
        """With Playground's reset, step and action_size."""
        # Playground takes seconds to import, so only a process that trains does.
        from mujoco_playground import registry
        from mujoco_playground._src import mjx_env

        folder = os.environ.get(MENAGERIE_VARIABLE)
        if folder and self.name in PANDA_TASKS:
            if not Path(folder, "franka_emika_panda").is_dir():
                raise LevergateError(
                    f"{MENAGERIE_VARIABLE}: {folder} has no franka_emika_panda folder"
                )
            mjx_env.MENAGERIE_PATH = type(mjx_env.MENAGERIE_PATH)(Path(folder).resolve())
        return registry.load(self.name, config_overrides={"impl": "jax"})


@dataclass(frozen=True)
class Distracted(Task):
    """Such as CheetahRun+64: the task, with that many observations that nothing depends on."""

    distractors: int = 0

    @property
    def plain_name(self) -> str:
        return self.name.partition("+")[0]

    def simulator(self) -> Any:
        from worldmodels.distractors import WithDistractors

        return WithDistractors(TASKS[self.plain_name].simulator(), self.distractors)


@dataclass(frozen=True)
class Pucks(Task):
    """A pusher earns reward for pucks of one colour that lie together, and for being near pucks."""

    episode_steps: int = 200
    highest_reward: float | None = 1.1
    radius: float = 0.03  # in metres
    limit: float = 0.3  # of each coordinate
    pusher_weight: float = 0.1
    counts: tuple[int, ...] = (3, 4)  # each episode draws one
    scored_crowded: bool = False

    @property
    def crowded(self) -> "Pucks":
        """At the counts that training never sees."""
        return replace(self, counts=(5, 6))

    @property
    def examination(self) -> Task:
        return self.crowded if self.scored_crowded else self

    def simulator(self) -> Any:
        from worldmodels.entities.simulator import Simulator

        return Simulator(self)


_PUCKS = (
    Pucks("Pucks"),
    Pucks("PucksEasy", 50, highest_reward=5.0, radius=0.05, pusher_weight=4.0),
)
_HELD_OUT = tuple(replace(it, name=f"{it.name}HeldOut", scored_crowded=True) for it in _PUCKS)
PUCK_TASKS = tuple(task.name for task in (*_PUCKS, *_HELD_OUT))

_CONTROL_SUITE = """
AcrobotSwingup AcrobotSwingupSparse BallInCup CartpoleBalance CartpoleBalanceSparse CartpoleSwingup
CartpoleSwingupSparse CheetahRun FingerSpin FingerTurnEasy FingerTurnHard FishSwim HopperHop
HopperStand HumanoidRun HumanoidStand HumanoidWalk PendulumSwingup PointMass ReacherEasy ReacherHard
SwimmerSwimmer6 WalkerRun WalkerStand WalkerWalk
"""
PANDA_TASKS = ("PandaPickCube", "PandaPickCubeOrientation", "PandaOpenCabinet")

# The pole starts at the bottom, and no policy earns full reward while it swings up.
_CEILINGS = {"CartpoleSwingup": 880.0}
_CYCLIC = "CheetahRun FingerSpin HopperHop HumanoidRun HumanoidWalk WalkerRun WalkerWalk"

TASKS = {
    name: Task(name, ceiling=_CEILINGS.get(name), cyclic=name in _CYCLIC.split())
    for name in _CONTROL_SUITE.split()
} | {
    name: Task(name, episode_steps=150, terminates=True, highest_reward=None)
    for name in PANDA_TASKS
}
TASKS |= {task.name: task for task in (*_PUCKS, *_HELD_OUT)}


def task_named(name: str) -> Task:
    if name in TASKS:
        return TASKS[name]
    if distracted := re.fullmatch(r"(\w+)\+([1-9][0-9]{0,8})", name):
        plain, count = task_named(distracted[1]), int(distracted[2])
        if type(plain) is not Task or count > MOST_DISTRACTORS:
            raise LevergateError(
                f"{name}: distractors suit Playground's tasks, up to {MOST_DISTRACTORS:,} of them"
            )
        widened = replace(plain, name=name, cyclic=False)  # it observes more than its joints
        return Distracted(**vars(widened), distractors=count)
    close = difflib.get_close_matches(name, TASKS, n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(TASKS)}"
    raise LevergateError(f"unknown task {name!r}: {advice}")
