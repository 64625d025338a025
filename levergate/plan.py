"""An experiment resolved for one profile."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from levergate.arm import Arm, Budget, Setting, Suite
from levergate.errors import LevergateError
from levergate.experiment import Declaration, Reference, Study, Tasks, tasks_at
from levergate.identity import arm_label, code_of, spell
from levergate.pairing import Tested, arms_of, checked_arm, shared_budget, shared_ranges, tested_in
from levergate.probing import probeable
from levergate.registry.signature import Recipes
from levergate.registry.terms import Terms
from levergate.sources import Sources, digest
from levergate.stats import ScoreRange
from levergate.stats.sample import ARMS

DEBUG_SEEDS = 3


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

    def of(self, arm: str) -> "Plan":
        """The plan that has this arm's budgets and ranges."""
        return self.references.get(arm, self)

    def references_not_in(self, terms: Terms) -> list[str]:
        """Those that have been added or changed since these terms."""
        return [
            name
            for name, reference in self.references.items()
            if terms.assertions.get(_reference_term(name)) != reference.declared[name]
        ]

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


def _within(arm: Arm, root: Path) -> Arm:
    return arm.within(root) if hasattr(arm, "within") else arm


def _tasks(
    given: Tasks | Mapping[str, Tasks], arms: dict[str, Arm], profile: str
) -> tuple[str, ...]:
    tasks, arm = tasks_at(given, profile), next(iter(arms.values()))
    tasks = arm.tasks(tasks, profile) if isinstance(tasks, Suite) else tasks
    if len(tasks) > 1 and any(it.describe().only_task for it in arms.values()):
        raise LevergateError("With several tasks, each command must pass {task} on.")
    tasks = tasks or arm.describe().only_task
    if not tasks or not all(isinstance(task, str) for task in tasks):
        raise LevergateError(f"tasks={given!r}: give task names, or one suite.")
    if repeated := [task for task, count in Counter(tasks).items() if count > 1]:
        raise LevergateError(f"tasks: {repeated[0]} is listed twice.")
    return tasks


def _reference(plan: Plan, name: str, given: Reference, sources: Sources, root: Path) -> Plan:
    """Its tasks keep the names of those that they stand in for."""
    arm = _within(checked_arm(name, given.arm), root)
    profile = next(iter(plan.settings.values())).profile
    tasks = _tasks(given.tasks or tuple(plan.settings), {name: arm}, profile)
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
        ranges=shared_ranges({name: arm}, budgets),
        code={name: sources.digest_of(code_of(arm))},
        declared={name: f"{arm_label(arm)} on {', '.join(tasks)}"},
    )


def _declared(experiment: Declaration, arms: dict[str, Arm], profile: str) -> dict[str, Any]:
    declared = {
        **{name: arm_label(arm) for name, arm in arms.items()},
        "tasks": spell(tasks_at(experiment.tasks, profile)),
        "seeds": list(experiment.looks),
        "steps": experiment.steps_at(profile),
    }
    if isinstance(experiment, Study):
        declared["thresholds"] = spell(experiment.thresholds)
    return declared


def _reference_term(name: str) -> str:
    return f"the reference {name}"


def make_plan(experiment: Declaration, profile: str, sources: Sources, root: Path) -> Plan:
    arms = {name: _within(arm, root) for name, arm in arms_of(experiment).items()}
    tested = tested_in(arms)
    steps, tasks = experiment.steps_at(profile), _tasks(experiment.tasks, arms, profile)
    settings = {task: Setting(profile, task, steps) for task in tasks}
    budgets = {task: shared_budget(arms, setting) for task, setting in settings.items()}
    ranges = shared_ranges(arms, budgets)
    modules = {name: sources.modules_of(code_of(arm)) for name, arm in arms.items()}
    plain = sources.modules_of(map(type, arms.values()))
    judging = {"pilots=": experiment.pilots, "margin=": spell(experiment.margin)}
    if experiment.abstraction:
        probeable(arms["baseline"])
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
        declared=_declared(experiment, arms, profile),
        judging=judging,
        baseline_pilots=max(experiment.pilots, experiment.baseline_pilots or 0),
    )
    references = {
        name: _reference(plan, name, given, sources, root)
        for name, given in experiment.references.items()
    }
    stated = {_reference_term(name): it.declared[name] for name, it in references.items()}
    plan = replace(plan, references=references, judging=judging | stated)
    for each in (plan, *references.values()):
        _ = each.recipes  # a bad setting is found now, before any worker starts
    return plan
