"""Checks that two arms are a fair pair: one lever apart, on the same budgets and scores."""

import inspect
from dataclasses import asdict
from typing import Any, NamedTuple

from levergate.arm import Arm, Budget, Setting
from levergate.errors import LevergateError
from levergate.experiment import Declaration
from levergate.identity import arm_label, file_of, lever_label
from levergate.stats import ScoreRange
from levergate.stats.sample import ARMS


class Tested(NamedTuple):
    """The lever under test."""

    arm: str  # the one that has it
    name: str
    file: str | None = None
    hypothesis: str = ""


def arms_of(experiment: Declaration) -> dict[str, Arm]:
    return {name: checked_arm(name, arm) for name, arm in experiment.arms.items()}


def checked_arm(name: str, arm: object) -> Arm:
    if isinstance(arm, type) or not isinstance(arm, Arm):
        raise LevergateError(
            f"{name}={arm!r} is not an arm. Give two agents, such as TDMPC2() and "
            "TDMPC2(YourLever()), two Commands or two Logs."
        )
    return arm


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


def tested_in(arms: dict[str, Arm]) -> Tested:
    if "agent" in arms:
        return Tested("agent", arms["agent"].describe().agent)
    lever, arm = lever_under_test(arms)
    if isinstance(lever, str):
        return Tested(arm, f"The {arm}'s command")
    text = type(lever).__doc__ or ""
    if not text or text.startswith(f"{type(lever).__name__}("):  # a dataclass made it up
        text = getattr(inspect.getmodule(type(lever)), "__doc__", None) or ""
    return Tested(arm, type(lever).__name__, file_of(lever), inspect.cleandoc(text))


def shared_budget(arms: dict[str, Arm], setting: Setting) -> Budget | None:
    budgets = [arm.budget(setting) for arm in arms.values()]
    baseline, candidate = (asdict(it) if it else {} for it in (budgets[0], budgets[-1]))
    if unequal := [name for name in baseline if baseline[name] != candidate[name]]:
        listed = "; ".join(f"{it} {baseline[it]} against {candidate[it]}" for it in unequal)
        raise LevergateError(f"The arms are unmatched on {setting.task}: {listed}.")
    return budgets[0]


def shared_ranges(arms: dict[str, Arm], budgets: dict[str, Budget | None]) -> dict[str, ScoreRange]:
    stated = {arm.describe().scores for arm in arms.values()} - {None}
    if len(stated) > 1:
        raise LevergateError("The arms state different scores=.")
    default = next(iter(stated), None)
    ranges = {task: budget.scores if budget else default for task, budget in budgets.items()}
    return {task: scores for task, scores in ranges.items() if scores}
