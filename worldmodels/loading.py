"""Probes' arrays from a checkpoint alone: the entry point behind `levergate probe CHECKPOINT`."""

from pathlib import Path

import worldmodels
from levergate.errors import LevergateError, headline, short_path
from levergate.probes import Rollouts
from worldmodels import checkpoint, origin
from worldmodels.agent import Agent


def rollouts(path: Path) -> Rollouts:
    """`path` is a checkpoint, or the run's folder that holds it."""
    path = checkpoint.file_at(path)
    text = checkpoint.origin_of(path)
    try:
        description, setting = origin.read(text)
        kind = vars(worldmodels).get(description.agent)
        if not (isinstance(kind, type) and issubclass(kind, Agent)):
            raise LevergateError(
                f"{description.agent} is not a built-in agent. Call its own rollouts() instead."
            )
        agent = kind(*description.levers)
        agent.budget(setting)
    except LevergateError as error:
        raise LevergateError(f"{short_path(path)}: {error}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise LevergateError(
            f"{short_path(path)}: its 'agent' array does not describe an arm of this code "
            f"({headline(error)}). Train it again."
        ) from error
    return agent.rollouts(setting, path)
