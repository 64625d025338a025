"""An experiment resolved for one profile, once its arms are known to be a fair pair."""

import inspect
from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from levergate.arm import Arm, Budget, Setting, Suite
from levergate.errors import LevergateError
from levergate.experiment import Experiment
from levergate.identity import arm_label, code_of, lever_label, spell
from levergate.sources import Sources, digest
from levergate.stats.sample import ARMS

DEBUG_SEEDS = 3


@dataclass(frozen=True)
class Plan:
    arms: dict[str, Arm]
    settings: dict[str, Setting]  # by task
    budgets: dict[str, Budget]
    looks: tuple[int, ...]
    pilots: int
    lever: Any  # the one under test
    lever_arm: str  # the arm that has it
    code: dict[str, str]  # by arm
    declared: dict[str, Any]  # the protocol as the gate file states it

    def identity(self, arm: str, task: str) -> dict[str, Any]:
        """Everything but the seed and the platform that decides a run."""
        return {
            "arm": arm_label(self.arms[arm]),
            "code": self.code[arm],
            "profile": self.settings[task].profile,
            "task": task,
            "configuration": self.arms[arm].configuration(self.settings[task]),
        }

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever any run of the experiment would."""
        return digest([self.identity(arm, task) for arm in ARMS for task in self.settings])


def arms_of(experiment: Experiment) -> dict[str, Arm]:
    arms = {name: getattr(experiment, name) for name in ARMS}
    for name, arm in arms.items():
        if isinstance(arm, type) or not isinstance(arm, Arm):
            raise LevergateError(
                f"{name}={arm!r} is not an arm. Give two agents, such as TDMPC2() and "
                "TDMPC2(YourLever()), or two Logs."
            )
    return arms


def lever_under_test(arms: dict[str, Arm]) -> tuple[Any, str]:
    """The one lever that is added, swapped in or removed, and the arm that has it."""
    described = {name: arm.describe() for name, arm in arms.items()}
    levers = {name: {lever_label(it): it for it in described[name].levers} for name in ARMS}
    only = {
        name: [label for label in levers[name] if label not in levers[other]]
        for name, other in (ARMS, ARMS[::-1])
    }
    shared = [[label for label in levers[name] if label not in only[name]] for name in ARMS]
    if described["baseline"].agent != described["candidate"].agent:
        fault = "are different agents"
    elif shared[0] != shared[1]:
        fault = "apply their shared levers in different orders"
    elif max(map(len, only.values())) != 1:
        fault = "differ by more than one lever" if any(only.values()) else "are the same"
    else:
        name = "candidate" if only["candidate"] else "baseline"
        return levers[name][only[name][0]], name
    raise LevergateError(
        f"The arms must differ by one lever, but they {fault}: "
        f"{arm_label(arms['baseline'])} against {arm_label(arms['candidate'])}."
    )


def hypothesis_of(lever: Any) -> str:
    """The lever's docstring, unless a dataclass made it up, or else its module's."""
    text = type(lever).__doc__ or ""
    if not text or text.startswith(f"{type(lever).__name__}("):
        text = getattr(inspect.getmodule(type(lever)), "__doc__", None) or ""
    return inspect.cleandoc(text)


def _tasks(experiment: Experiment, arm: Arm, profile: str) -> tuple[str, ...]:
    tasks = experiment.declared_tasks
    tasks = arm.tasks(tasks, profile) if isinstance(tasks, Suite) else tasks
    if not tasks or not all(isinstance(task, str) for task in tasks):
        raise LevergateError(f"tasks={experiment.tasks!r}: give task names, or one suite.")
    if repeated := [task for task, count in Counter(tasks).items() if count > 1]:
        raise LevergateError(f"tasks: {repeated[0]} is listed twice.")
    return tasks


def _shared_budget(arms: dict[str, Arm], setting: Setting) -> Budget:
    budgets = [arms[name].budget(setting) for name in ARMS]
    baseline, candidate = map(asdict, budgets)
    if unequal := [name for name in baseline if baseline[name] != candidate[name]]:
        listed = "; ".join(f"{it} {baseline[it]} against {candidate[it]}" for it in unequal)
        raise LevergateError(f"The arms are unmatched on {setting.task}: {listed}.")
    return budgets[0]


def make_plan(experiment: Experiment, profile: str, sources: Sources) -> Plan:
    arms = arms_of(experiment)
    lever, lever_arm = lever_under_test(arms)
    steps = experiment.steps_at(profile)
    tasks = _tasks(experiment, arms["baseline"], profile)
    settings = {task: Setting(profile, task, steps) for task in tasks}
    plan = Plan(
        arms=arms,
        settings=settings,
        budgets={task: _shared_budget(arms, setting) for task, setting in settings.items()},
        looks=(DEBUG_SEEDS,) if profile == "debug" else experiment.looks,
        pilots=experiment.pilots,
        lever=lever,
        lever_arm=lever_arm,
        code={name: sources.digest_of(code_of(arm)) for name, arm in arms.items()},
        declared={
            **{name: arm_label(arm) for name, arm in arms.items()},
            "tasks": spell(experiment.declared_tasks),
            "seeds": list(experiment.looks),
            "steps": steps,
            "pilots": experiment.pilots,
            "margin": spell(experiment.margin),
        },
    )
    for arm in arms.values():
        for setting in settings.values():
            arm.configuration(setting)  # a bad setting is found now, before any worker starts
    return plan
