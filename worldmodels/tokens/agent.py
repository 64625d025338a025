"""The token transformer as an arm."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from levergate.arm import Setting
from levergate.errors import LevergateError
from worldmodels import hooks
from worldmodels.agent import Agent
from worldmodels.config import Config
from worldmodels.model import Model, Spaces
from worldmodels.profiles import Schedule
from worldmodels.tasks import Task
from worldmodels.tokens.config import PROFILES
from worldmodels.tokens.model import TokenModel

if TYPE_CHECKING:
    from levergate.probes import Rollouts
    from worldmodels.loop import Training
    from worldmodels.trainer import Trainer


class TokenTransformer(Agent):
    """A causal transformer whose actor learns in imagination, changed by these levers in order."""

    kind = TokenModel
    profiles = PROFILES

    def trainer(self, setting: Setting) -> Trainer:
        from worldmodels.tokens import acting, learner  # noqa: F401 (they register with the loop)

        return super().trainer(setting)

    def _rollouts(self, task: Task, trainer: Trainer, state: Training) -> Rollouts:
        from worldmodels.probing import Subject
        from worldmodels.tokens import probing

        return probing.rollouts(Subject(trainer, state, probing.states))

    def _resolve(self, setting: Setting) -> tuple[Task, Config, Schedule]:
        for lever in hooks.having(self.levers, "planner"):
            cause = "does not apply to TokenTransformer, which has no planner. Try it on TDMPC2"
            raise LevergateError(hooks.fault(lever, "planner", cause))
        without_samples = replace(setting, effort=setting.effort._replace(acting=1.0))
        task, config, schedule = super()._resolve(without_samples)
        outline = Model(config, self.levers, Spaces(0, 0, task.terminates), schedule.steps)
        for lever in self.levers:
            if (length := outline.window(lever)) > config.horizon:
                cause = f"asks for {length} actions, but the context has {config.horizon} tokens"
                raise LevergateError(hooks.fault(lever, "window", cause))
        return task, config, schedule
