"""TD-MPC2 as an arm of an experiment."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from levergate.arm import Budget, Description, Platform, Run, Setting, Suite
from levergate.errors import LevergateError
from worldmodels import devices, hooks
from worldmodels.config import Config, check_config
from worldmodels.lever import Lever
from worldmodels.model import Model, Spaces
from worldmodels.profiles import Schedule, profile_named
from worldmodels.tasks import Task

if TYPE_CHECKING:
    from worldmodels.trainer import Trainer


@dataclass(frozen=True, init=False)
class TDMPC2:
    """The agent of Hansen et al. (2024), changed by these levers in order."""

    levers: tuple[Lever, ...]

    def __init__(self, *levers: Lever) -> None:
        for lever in levers:
            if not isinstance(lever, Lever):
                hint = f": write {lever.__name__}()" if isinstance(lever, type) else ""
                raise LevergateError(f"TDMPC2 takes Lever instances, not {lever!r}{hint}.")
        names = [hooks.name_of(lever) for lever in levers]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise LevergateError(f"TDMPC2 was given two levers named {repeated[0]}.")
        object.__setattr__(self, "levers", levers)

    def describe(self) -> Description:
        return Description(type(self).__name__, self.levers)

    def tasks(self, suite: Suite, profile: str) -> tuple[str, ...]:
        return profile_named(profile).suites[suite]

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

    @staticmethod
    def platform() -> Platform:
        return devices.platform()

    # What trains is imported only by the workers that call these.

    def run(
        self, setting: Setting, seed: int, folder: Path | None, progress: Callable[[float], None]
    ) -> Run:
        from worldmodels import checkpoint, summary, training

        trainer = self.trainer(setting)
        state, returns = training.train(trainer, seed, progress)
        if folder:
            checkpoint.save(folder, state)
        return summary.summarise(trainer, state, returns)

    def diagnose(
        self, setting: Setting, folder: Path, levers: tuple[Lever, ...]
    ) -> dict[str, float]:
        from worldmodels import checkpoint, diagnostics

        if not any(map(hooks.diagnostics_of, levers)):
            return {}
        trainer = self.trainer(setting)
        return diagnostics.measure(trainer, checkpoint.load(folder, trainer), levers)

    def trainer(self, setting: Setting) -> Trainer:
        from worldmodels import environment, trainer

        devices.keep_compiled_programs()
        task, config, schedule = self._resolve(setting)
        world = environment.load(task, schedule.action_repeat, schedule.episode_decisions)
        optimisation = profile_named(setting.profile).optimisation
        return trainer.Trainer(world, config, self.levers, schedule, optimisation)

    def _resolve(self, setting: Setting) -> tuple[Task, Config, Schedule]:
        task, config, schedule = profile_named(setting.profile).resolve(setting.task, setting.steps)
        longest = min(schedule.episode_decisions, schedule.random_decisions)
        for lever in hooks.having(self.levers, "configure"):
            config = hooks.call(lever, "configure", config, returns=Config)
            with hooks.blame(lever, "configure"):
                config = check_config(config, longest)
        outline = Model(config, self.levers, Spaces(0, 0, task.terminates), schedule.steps)
        for lever in self.levers:
            hooks.check_spelling(lever)
            if (length := outline.window(lever)) > longest:
                cause = f"asks for {length} actions, but an episode of {task.name} has {longest}"
                raise LevergateError(hooks.fault(lever, "window", cause))
        return task, config, schedule
