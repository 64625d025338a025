"""The entity graph and its flat control, as arms."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from levergate.arm import Setting
from levergate.errors import LevergateError
from worldmodels.agent import Agent
from worldmodels.config import Config
from worldmodels.entities.config import FLAT_PROFILES, PROFILES
from worldmodels.entities.model import EntityModel
from worldmodels.profiles import Schedule
from worldmodels.tasks import PUCK_TASKS, Pucks, Task

if TYPE_CHECKING:
    from levergate.probes import Rollouts
    from worldmodels.loop import Training
    from worldmodels.trainer import Trainer


class _AmongPucks(Agent):
    def _resolve(self, setting: Setting) -> tuple[Task, Config, Schedule]:
        if setting.task not in PUCK_TASKS:
            raise LevergateError(
                f"{type(self).__name__} needs a list of entities, which {setting.task} does not "
                f"give. Use the suite OBJECTS or MORE_OBJECTS, or one of {', '.join(PUCK_TASKS)}."
            )
        return super()._resolve(setting)


class EntityGraph(_AmongPucks):
    """TD-MPC2 on one token for each entity, changed by these levers in order."""

    kind = EntityModel
    profiles = PROFILES

    def _rollouts(self, task: Task, trainer: Trainer, state: Training) -> Rollouts:
        from worldmodels.entities import probing
        from worldmodels.probing import Subject

        subject = Subject(trainer, state, probing.mean_token)
        return probing.with_graphs(probing.by_count(cast(Pucks, task), subject), subject)


class FlatControl(_AmongPucks):
    """TD-MPC2 on zero-padded entities, with as many parameters as `EntityGraph`."""

    profiles = FLAT_PROFILES

    def _rollouts(self, task: Task, trainer: Trainer, state: Training) -> Rollouts:
        from worldmodels.entities import probing
        from worldmodels.probing import Subject

        return probing.by_count(cast(Pucks, task), Subject(trainer, state))
