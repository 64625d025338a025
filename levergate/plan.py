"""An experiment resolved for one profile, once its arms are known to be a fair pair."""

import inspect
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from levergate.arm import Arm, Budget, Setting, Suite
from levergate.errors import LevergateError
from levergate.experiment import Declaration, Reference, Study, tasks_at
from levergate.identity import arm_label, code_of, file_of, lever_label, spell
from levergate.registry.signature import Recipes
from levergate.registry.terms import Terms
from levergate.sources import Sources, digest
from levergate.stats import ScoreRange
from levergate.stats.sample import ARMS

DEBUG_SEEDS = 3


class Tested(NamedTuple):
    """The lever under test."""

    arm: str  # the one that has it
    name: str
    file: str | None = None
    hypothesis: str = ""


@dataclass(frozen=True)
class Plan:
    arms: dict[str, Arm]
    settings: dict[str, Setting]  # by task
    budgets: dict[str, Budget | None]
    ranges: dict[str, ScoreRange]
    looks: tuple[int, ...]
    pilots: int
    tested: Tested
    code: dict[str, str]  # by arm
    lever_modules: dict[str, str]  # the part of that code which the plain agent lacks
    declared: dict[str, Any]  # the protocol as the gate file states it
    judging: dict[str, Any]  # what the gate file states that shapes no confirmatory run
    baseline_pilots: int = 0
    references: dict[str, "Plan"] = field(default_factory=dict)  # each of one arm, for its pilots

    @cached_property
    def identities(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By arm and task: everything but the seed and the platform that decides a run."""
        return {
            name: {
                task: {
                    "arm": arm_label(arm),
                    "code": self.code[name],
                    "profile": setting.profile,
                    "task": setting.task,
                    "configuration": arm.configuration(setting),
                    # A study's runs keep their checkpoints, so they are not a baseline's.
                    **({"probed": True} if name == "agent" else {}),
                }
                for task, setting in self.settings.items()
            }
            for name, arm in self.arms.items()
        }

    @cached_property
    def recipes(self) -> Recipes:
        return {
            arm: {task: digest(identity) for task, identity in tasks.items()}
            for arm, tasks in self.identities.items()
        }

    @property
    def untouched(self) -> str:
        """The arm that lacks the lever under test."""
        (arm,) = set(self.arms) - {self.tested.arm}
        return arm

    @property
    def _configurations(self) -> list[dict[str, Any]]:
        return [it["configuration"] for tasks in self.identities.values() for it in tasks.values()]

    @property
    def files(self) -> dict[str, str]:
        """What the arms say that they read."""
        return {
            path: code for it in self._configurations for path, code in it.get("files", {}).items()
        }

    def terms(self, assertions: dict[str, str]) -> Terms:
        settings = [{k: v for k, v in it.items() if k != "files"} for it in self._configurations]
        return Terms(
            protocol=self.declared,
            budgets={task: _budget_text(budget) for task, budget in self.budgets.items()},
            code=self.lever_modules | self.files | {"the resolved settings": digest(settings)},
            assertions=assertions | self.judging,
        )

    def differences(self) -> list[str]:
        """The settings in which the arms differ."""
        found = set()
        for task in self.settings:
            old, new = (self.identities[arm][task]["configuration"] for arm in ARMS)
            for name in old.keys() & new.keys():
                if old[name] != new[name] and not isinstance(old[name], list | dict):
                    found.add(f"{name} {old[name]} against {new[name]}")
        return sorted(found)


def _budget_text(budget: Budget | None) -> str:
    if budget is None:
        return "as logged"
    evaluations = f"{len(budget.evaluation_steps)} evaluations of {budget.episodes} episodes"
    counts = f"{budget.steps} steps, {budget.decisions} decisions, {budget.updates} updates"
    return f"{counts}, {evaluations}"


def arms_of(experiment: Declaration) -> dict[str, Arm]:
    return {name: _checked(name, arm) for name, arm in experiment.arms.items()}


def _checked(name: str, arm: object) -> Arm:
    if isinstance(arm, type) or not isinstance(arm, Arm):
        raise LevergateError(
            f"{name}={arm!r} is not an arm. Give two agents, such as TDMPC2() and "
            "TDMPC2(YourLever()), two Commands or two Logs."
        )
    return arm


def _within(arm: Arm, root: Path) -> Arm:
    return arm.within(root) if hasattr(arm, "within") else arm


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


def _tested(arms: dict[str, Arm]) -> Tested:
    if "agent" in arms:
        return Tested("agent", arms["agent"].describe().agent)
    lever, arm = lever_under_test(arms)
    if isinstance(lever, str):
        return Tested(arm, f"The {arm}'s command")
    text = type(lever).__doc__ or ""
    if not text or text.startswith(f"{type(lever).__name__}("):  # a dataclass made it up
        text = getattr(inspect.getmodule(type(lever)), "__doc__", None) or ""
    return Tested(arm, type(lever).__name__, file_of(lever), inspect.cleandoc(text))


def _tasks(owner: Declaration | Reference, arms: dict[str, Arm], profile: str) -> tuple[str, ...]:
    tasks, arm = tasks_at(owner.tasks, profile), next(iter(arms.values()))
    tasks = arm.tasks(tasks, profile) if isinstance(tasks, Suite) else tasks
    if len(tasks) > 1 and any(it.describe().only_task for it in arms.values()):
        raise LevergateError("With several tasks, each command must pass {task} on.")
    tasks = tasks or arm.describe().only_task
    if not tasks or not all(isinstance(task, str) for task in tasks):
        raise LevergateError(f"tasks={owner.tasks!r}: give task names, or one suite.")
    if repeated := [task for task, count in Counter(tasks).items() if count > 1]:
        raise LevergateError(f"tasks: {repeated[0]} is listed twice.")
    return tasks


def _shared_budget(arms: dict[str, Arm], setting: Setting) -> Budget | None:
    budgets = [arm.budget(setting) for arm in arms.values()]
    baseline, candidate = (asdict(it) if it else {} for it in (budgets[0], budgets[-1]))
    if unequal := [name for name in baseline if baseline[name] != candidate[name]]:
        listed = "; ".join(f"{it} {baseline[it]} against {candidate[it]}" for it in unequal)
        raise LevergateError(f"The arms are unmatched on {setting.task}: {listed}.")
    return budgets[0]


def _ranges(arms: dict[str, Arm], budgets: dict[str, Budget | None]) -> dict[str, ScoreRange]:
    stated = {arm.describe().scores for arm in arms.values()} - {None}
    if len(stated) > 1:
        raise LevergateError("The arms state different scores=.")
    default = next(iter(stated), None)
    ranges = {task: budget.scores if budget else default for task, budget in budgets.items()}
    return {task: scores for task, scores in ranges.items() if scores}


def _reference(plan: Plan, name: str, given: Reference, sources: Sources, root: Path) -> Plan:
    """Its tasks keep the names of those that they stand in for."""
    arm = _within(_checked(name, given.arm), root)
    profile = next(iter(plan.settings.values())).profile
    tasks = _tasks(given, {name: arm}, profile) if given.tasks else tuple(plan.settings)
    if len(tasks) != len(plan.settings):
        raise LevergateError(
            f"references: {name} needs a task in place of each of {', '.join(plan.settings)}."
        )
    pairs = zip(plan.settings.items(), tasks, strict=True)
    settings = {old: replace(setting, task=task) for (old, setting), task in pairs}
    budgets = {task: arm.budget(setting) for task, setting in settings.items()}
    return replace(
        plan,
        arms={name: arm},
        settings=settings,
        budgets=budgets,
        ranges=_ranges({name: arm}, budgets),
        code={name: sources.digest_of(code_of(arm))},
        declared={name: f"{arm_label(arm)} on {', '.join(tasks)}"},
        references={},
    )


def make_plan(experiment: Declaration, profile: str, sources: Sources, root: Path) -> Plan:
    arms = {name: _within(arm, root) for name, arm in arms_of(experiment).items()}
    tested = _tested(arms)
    steps = experiment.steps_at(profile)
    settings = {task: Setting(profile, task, steps) for task in _tasks(experiment, arms, profile)}
    budgets = {task: _shared_budget(arms, setting) for task, setting in settings.items()}
    ranges = _ranges(arms, budgets)
    modules = {name: sources.modules_of(code_of(arm)) for name, arm in arms.items()}
    plain = sources.modules_of(map(type, arms.values()))
    judging = {"pilots=": experiment.pilots, "margin=": spell(experiment.margin)}
    if experiment.abstraction:
        judging["abstraction="] = True
    if ranges and not any(budgets.values()):
        judging["scores="] = spell(next(iter(ranges.values())))
    plan = Plan(
        arms=arms,
        settings=settings,
        budgets=budgets,
        ranges=ranges,
        looks=(DEBUG_SEEDS,) if profile == "debug" else experiment.looks,
        pilots=experiment.pilots,
        tested=tested,
        code={name: digest(each) for name, each in modules.items()},
        lever_modules={
            name: code for it in modules.values() for name, code in it.items() if name not in plain
        },
        declared={
            **{name: arm_label(arm) for name, arm in arms.items()},
            "tasks": spell(tasks_at(experiment.tasks, profile)),
            "seeds": list(experiment.looks),
            "steps": steps,
            **(
                {"thresholds": spell(experiment.thresholds)}
                if isinstance(experiment, Study)
                else {}
            ),
        },
        judging=judging,
        baseline_pilots=max(experiment.pilots, experiment.baseline_pilots or 0),
    )
    for name, given in experiment.references.items():
        plan.references[name] = reference = _reference(plan, name, given, sources, root)
        judging[f"the reference {name}"] = reference.declared[name]
    for each in (plan, *plan.references.values()):
        _ = each.recipes  # a bad setting is found now, before any worker starts
    return plan
