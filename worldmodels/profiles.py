"""The three sizes at which a campaign runs, each an overlay on the official settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from levergate.arm import Suite
from levergate.errors import LevergateError
from worldmodels.config import Config, discount_for
from worldmodels.tasks import PANDA_TASKS, PUCK_TASKS, Task, task_named

DENSE, SPARSE, PANDA = Suite("dense"), Suite("sparse"), Suite("panda")
OBJECTS, MORE_OBJECTS = Suite("objects"), Suite("more objects")


@dataclass(frozen=True)
class Schedule:
    """How a task is run. Both arms share it, and no lever can change it.

    A step is one step of the environment. A decision is one action, held for `action_repeat` steps.
    """

    steps: int
    evaluations: int  # evenly spaced, the last at the end
    episodes: int  # in each evaluation
    action_repeat: int
    episode_steps: int
    random_decisions: int  # before any learning
    first_updates: int  # made at once after those
    updates_per_hundred: int = 100  # decisions, from then on

    @property
    def decisions(self) -> int:
        return self.steps // self.action_repeat

    @property
    def episode_decisions(self) -> int:
        return self.episode_steps // self.action_repeat

    @property
    def updates(self) -> int:
        planned = self.decisions - self.random_decisions
        return self.first_updates + planned * self.updates_per_hundred // 100

    @property
    def evaluation_decisions(self) -> list[int]:
        return [self.decisions * (n + 1) // self.evaluations for n in range(self.evaluations)]


@dataclass(frozen=True)
class Profile:
    config: Config
    schedule: Mapping[str, Any]  # fields of Schedule; the rest follow the official rules
    suites: Mapping[Suite, tuple[str, ...]]
    per_task: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    optimisation: int | None = None  # of the compiled code on a CPU: lower compiles sooner

    def resolve(self, name: str, steps: int | None = None) -> tuple[Task, Config, Schedule]:
        task = task_named(name)
        given = {
            "episode_steps": task.episode_steps,
            **self.schedule,
            **self.per_task.get(task.plain_name, {}),
        }
        given["steps"] = steps or given["steps"]
        length = given["episode_steps"] // given["action_repeat"]
        given.setdefault("random_decisions", max(1000, 5 * length))
        given.setdefault("first_updates", given["random_decisions"])
        given.setdefault("evaluations", max(10, given["steps"] // 50_000))
        schedule = Schedule(**given)
        least = (schedule.random_decisions + schedule.evaluations) * schedule.action_repeat
        if schedule.steps < least or schedule.steps % schedule.action_repeat:
            raise LevergateError(
                f"steps={schedule.steps} does not suit {name}: it must be at least {least}, and a "
                f"multiple of the action repeat, {schedule.action_repeat}"
            )
        return task, replace(self.config, discount=discount_for(length)), schedule


_SMALL = Config(
    latent_size=32,
    encoder_width=64,
    width=64,
    q_heads=2,
    q_dropout=0.0,
    bins=31,
    bin_limit=6.0,
    batch_size=64,
    learning_rate=2e-3,
    encoder_rate_scale=1.0,
    target_rate=0.05,
    iterations=2,
    samples=32,
    elites=8,
    policy_rollouts=4,
)
# Chosen on the plain agent's pilots alone, to stop it early while its seeds still agree.
_CAMPAIGN = {
    "CartpoleSwingup": {"steps": 10_000},
    "CartpoleBalance": {"steps": 6400},
    "ReacherEasy": {"steps": 12_000, "episode_steps": 200, "episodes": 12},
    "CheetahRun": {"steps": 5000, "episode_steps": 200, "action_repeat": 4},
    "CartpoleSwingupSparse": {"steps": 10_000},
    "PendulumSwingup": {"steps": 8000, "episode_steps": 400, "episodes": 8},
    "AcrobotSwingupSparse": {"steps": 8000, "episode_steps": 400},
}
_SMALL_DENSE = ("CartpoleSwingup", "CartpoleBalance", "ReacherEasy", "CheetahRun")
_EASY_PUCKS = {OBJECTS: ("PucksEasy",), MORE_OBJECTS: ("PucksEasyHeldOut",)}

PAPER = Profile(
    config=Config(),
    schedule={"steps": 1_000_000, "episodes": 10, "action_repeat": 2},
    suites={
        DENSE: ("CheetahRun", "WalkerRun", "FingerSpin"),
        SPARSE: ("CartpoleSwingupSparse", "BallInCup", "AcrobotSwingupSparse"),
        PANDA: PANDA_TASKS,
        OBJECTS: ("Pucks",),
        MORE_OBJECTS: ("PucksHeldOut",),
    },
    per_task={name: {"steps": 500_000, "action_repeat": 1} for name in PANDA_TASKS + PUCK_TASKS},
)

LAPTOP = Profile(
    config=_SMALL,
    schedule={
        "steps": 20_000,
        "episodes": 4,
        "action_repeat": 8,
        "random_decisions": 375,
        "first_updates": 300,
    },
    suites={
        DENSE: _SMALL_DENSE,
        SPARSE: ("CartpoleSwingupSparse", "AcrobotSwingupSparse", "PendulumSwingup", "ReacherEasy"),
        PANDA: _SMALL_DENSE,
    }
    | _EASY_PUCKS,
    per_task={name: {"evaluations": 5, **given} for name, given in _CAMPAIGN.items()}
    | {name: {"action_repeat": 2} for name in PANDA_TASKS}
    | {name: {"steps": 4000, "action_repeat": 1, "episodes": 16} for name in PUCK_TASKS},
    optimisation=1,
)

DEBUG = Profile(
    config=replace(_SMALL, latent_size=16, encoder_width=16, width=16, batch_size=8, samples=16),
    schedule={
        "steps": 400,
        "evaluations": 5,
        "episodes": 2,
        "action_repeat": 2,
        "episode_steps": 40,
        "random_decisions": 40,
        "first_updates": 10,
    },
    suites={
        DENSE: ("CartpoleSwingup",),
        SPARSE: ("CartpoleSwingupSparse",),
        PANDA: ("CartpoleSwingup",),
    }
    | _EASY_PUCKS,
    optimisation=0,
)

PROFILES = {"debug": DEBUG, "laptop": LAPTOP, "paper": PAPER}


def profile_named(name: str, among: Mapping[str, Profile] = PROFILES) -> Profile:
    if name not in among:
        raise LevergateError(f"unknown profile {name!r}: choose from {', '.join(among)}")
    return among[name]
