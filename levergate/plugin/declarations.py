"""Reads the experiments that a gate file declares, and names them."""

import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from levergate.campaign import Campaign
from levergate.discovery import Plugin, Unclaimed
from levergate.errors import LevergateError
from levergate.experiment import Declaration, Study
from levergate.pairing import arms_of, lever_under_test
from levergate.study import StudyTrial
from levergate.trial import Trial


def stem_of(path: Path) -> str:
    return path.stem.removeprefix("test_")


def experiments_in(module: ModuleType, path: Path) -> dict[Declaration, str]:
    """Each with its name. They may be variables, or in a list, tuple or dict, as for a sweep."""
    found: dict[Declaration, str] = {}
    for variable, value in vars(module).items():
        members: dict[str, object] = {variable: value}
        if isinstance(value, list | tuple):
            members = {f"{variable}.{index}": each for index, each in enumerate(value)}
        elif isinstance(value, dict) and not variable.startswith("__"):
            members = {re.sub(r"[^\w.=+-]", "_", str(key)): each for key, each in value.items()}
        for label, member in members.items():
            if isinstance(member, Declaration):
                found.setdefault(member, label)
    stem = stem_of(path)
    return {
        experiment: experiment.name
        or (stem if len(found) == 1 or label == "experiment" else f"{stem}.{label}")
        for experiment, label in found.items()
    }


def unclaimed_in(module: ModuleType) -> list[Unclaimed]:
    return [value for value in vars(module).values() if isinstance(value, Unclaimed)]


def declared_trials(campaign: Campaign, module: ModuleType, path: Path) -> list[Trial]:
    docstring = inspect.getdoc(module) or ""
    return [
        (StudyTrial if isinstance(experiment, Study) else Trial)(
            campaign, name, path, experiment, docstring
        )
        for experiment, name in experiments_in(module, path).items()
    ]


def plugin_trials(
    campaign: Campaign, unclaimed: Unclaimed, path: Path, others: Mapping[Path, ModuleType | None]
) -> Iterator[Trial]:
    """`others` are the campaign's other gate files: None where one does not import."""
    for plugin in unclaimed.plugins(campaign.root):
        if not any(_claims(file, module, plugin) for file, module in others.items()):
            try:
                yield Trial(campaign, plugin.name, path, unclaimed.build(plugin, campaign.root))
            except LevergateError as error:
                yield Trial(campaign, plugin.name, path, error=str(error))


def _claims(path: Path, module: ModuleType | None, plugin: Plugin) -> bool:
    if stem_of(path) == plugin.name and (module is None or experiments_in(module, path)):
        return True
    if module is None:  # no compute goes to a lever whose own gate file is only broken
        return re.search(rf"\b{re.escape(plugin.module)}\b".encode(), path.read_bytes()) is not None
    for experiment in (it for it in experiments_in(module, path) if not isinstance(it, Study)):
        with suppress(LevergateError):
            if type(lever_under_test(arms_of(experiment))[0]) is plugin.lever:
                return True
    return False
