"""A built-in agent as an arm of an experiment."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from levergate.arm import Budget, Description, Effort, Estimate, Platform, Run, Seed, Setting, Suite
from levergate.errors import LevergateError, short_path
from worldmodels import devices, estimates, hooks
from worldmodels.config import Config, check_config
from worldmodels.lever import Lever
from worldmodels.model import Model, Spaces
from worldmodels.profiles import PROFILES, Profile, Schedule, profile_named
from worldmodels.tasks import Task

if TYPE_CHECKING:
    from levergate.probes import Rollouts
    from worldmodels.loop import Training
    from worldmodels.trainer import Trainer

_COPIES_IN_A_BATCH = 3  # of a seed's state: before a stretch, stacked, and after


@dataclass(frozen=True, init=False)
class Agent:
    """A subclass names its model, and shares the training loop, replay and evaluation."""

    levers: tuple[Lever, ...]
    kind: ClassVar[type[Model]] = Model
    profiles: ClassVar[Mapping[str, Profile]] = PROFILES

    def __init__(self, *levers: Lever) -> None:
        agent = type(self).__name__
        for lever in levers:
            if not isinstance(lever, Lever):
                hint = f": write {lever.__name__}()" if isinstance(lever, type) else ""
                raise LevergateError(f"{agent} takes Lever instances, not {lever!r}{hint}.")
        names = [hooks.name_of(lever) for lever in levers]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise LevergateError(f"{agent} was given two levers named {repeated[0]}.")
        object.__setattr__(self, "levers", levers)

    def describe(self) -> Description:
        return Description(type(self).__name__, self.levers)

    def tasks(self, suite: Suite, profile: str) -> tuple[str, ...]:
        return profile_named(profile, self.profiles).suites[suite]

    def budget(self, setting: Setting) -> Budget:
        task, _, schedule = self._resolve(setting)
        steps = tuple(it * schedule.action_repeat for it in schedule.evaluation_decisions)
        scores = task.score_range(schedule.episode_steps)
        return Budget(
            schedule.steps, schedule.decisions, schedule.updates, steps, schedule.episodes, scores
        )

    def configuration(self, setting: Setting) -> dict[str, Any]:
        _, config, schedule = self._resolve(setting)
        return asdict(config) | asdict(schedule)

    def estimate(self, setting: Setting, platform: Platform) -> Estimate | None:
        _, config, schedule = self._resolve(setting)
        return estimates.estimate(config, schedule, platform)

    @staticmethod
    def platform() -> Platform:
        return devices.platform()

    # What trains is imported only by the workers that call these.

    def run(
        self, setting: Setting, seeds: Sequence[Seed], progress: Callable[[float], None]
    ) -> Iterator[tuple[Seed, Run]]:
        from worldmodels import resuming

        platform, at_once = self.platform(), 1
        if platform.batches and platform.memory and (need := self.estimate(setting, platform)):
            at_once = max(1, platform.memory // (_COPIES_IN_A_BATCH * need.memory))
        return resuming.finish(self.trainer(setting), seeds, at_once, progress)

    def diagnose(
        self, setting: Setting, folder: Path, levers: tuple[Lever, ...]
    ) -> dict[str, float]:
        from worldmodels import checkpoint, diagnostics

        if not any(map(hooks.diagnostics_of, levers)):
            return {}
        trainer = self.trainer(setting)
        return diagnostics.measure(trainer, checkpoint.load(folder, trainer).state, levers)

    def rollouts(self, setting: Setting, folder: Path) -> Rollouts:
        """New episodes of a run that was trained with `Seed.keep`, as the probes read them."""
        from worldmodels import checkpoint

        trainer = self.trainer(setting)
        progress = checkpoint.load(folder, trainer)
        if progress.diverged:
            raise LevergateError(f"{short_path(folder)}: the run diverged. Probe another seed.")
        task = self._resolve(setting)[0]
        arrays = self._rollouts(task, trainer, progress.state)
        return replace(arrays, joint_state=arrays.observation) if task.cyclic else arrays

    def _rollouts(self, task: Task, trainer: Trainer, state: Training) -> Rollouts:
        from worldmodels.probing import Subject

        subject = Subject(trainer, state)
        return subject.rollouts(subject.episodes())

    def trainer(self, setting: Setting) -> Trainer:
        from worldmodels import environment, origin, trainer

        devices.keep_compiled_programs()
        task, config, schedule = self._resolve(setting)
        world, examination = (
            environment.load(it, schedule.action_repeat, schedule.episode_decisions)
            for it in (task, task.examination)
        )
        optimisation = self.profiles[setting.profile].optimisation
        text = origin.write(self.describe(), setting)
        return trainer.Trainer(
            world, config, self.levers, schedule, optimisation, self.kind, text, examination
        )

    def _resolve(self, setting: Setting) -> tuple[Task, Config, Schedule]:
        profile = profile_named(setting.profile, self.profiles)
        task, config, schedule = profile.resolve(setting.task, setting.steps)
        longest = min(schedule.episode_decisions, schedule.random_decisions)
        for lever in hooks.having(self.levers, "configure"):
            config = hooks.call(lever, "configure", config, returns=type(config))
            with hooks.blame(lever, "configure"):
                config = check_config(config, longest)
        outline = self.kind(config, self.levers, Spaces(0, 0, task.terminates), schedule.steps)
        for lever in self.levers:
            hooks.check_spelling(lever)
            if (length := outline.window(lever)) > longest:
                cause = f"asks for {length} actions, but an episode of {task.name} has {longest}"
                raise LevergateError(hooks.fault(lever, "window", cause))
        return task, *_with_effort(config, schedule, setting.effort)


class TDMPC2(Agent):
    """The agent of Hansen et al. (2024), changed by these levers in order."""


def _with_effort(config: Config, schedule: Schedule, effort: Effort) -> tuple[Config, Schedule]:
    # The policy's rollouts cost no more than as many samples, and do not grow with them.
    extra = (effort.acting - 1) * (config.samples + config.policy_rollouts)
    hundredths = math.ceil(round(100 * effort.learning, 6))
    return replace(config, samples=config.samples + math.ceil(extra)), replace(
        schedule,
        first_updates=math.ceil(schedule.first_updates * hundredths / 100),
        updates_per_hundred=hundredths,
    )
