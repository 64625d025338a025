"""What trained a checkpoint, as JSON text, and the way back from that text."""

import importlib
import json
import sys
from dataclasses import MISSING, asdict, fields, is_dataclass
from enum import Enum
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from levergate.arm import Description, Effort, Setting
from levergate.discovery import ENTRY_POINT_GROUP
from levergate.errors import LevergateError, import_failure


def write(description: Description, setting: Setting) -> str:
    levers = [_plain(lever) for lever in description.levers]
    return json.dumps({"agent": description.agent, "levers": levers, "setting": asdict(setting)})


def read(text: str) -> tuple[Description, Setting]:
    """The text is a stranger's, so it chooses only among levers that are already trusted here."""
    origin = json.loads(text)
    given = origin["setting"]
    setting = Setting(**given | {"effort": Effort(*given["effort"])})
    return Description(origin["agent"], tuple(map(_revived, origin["levers"]))), setting


def _plain(value: Any) -> Any:
    def place(definition: Any) -> dict[str, Any]:
        name = getattr(definition, "__qualname__", type(definition).__name__)
        return {"module": getattr(definition, "__module__", ""), "name": name}

    if isinstance(value, Enum):
        return place(type(value)) | {"member": value.name}
    if value is None or isinstance(value, int | float | str):
        return value
    if type(value) is tuple:
        return list(map(_plain, value))
    if isinstance(value, tuple):
        names = getattr(value, "_fields", ())
    elif is_dataclass(value) and not isinstance(value, type):
        names = [spec.name for spec in fields(value) if spec.init]
    else:
        return place(value)
    return place(type(value)) | {"values": {name: _plain(getattr(value, name)) for name in names}}


def _revived(plain: Any) -> Any:
    if isinstance(plain, list):
        return tuple(map(_revived, plain))
    if not isinstance(plain, dict):
        return plain
    found = _definition(plain["module"], plain["name"])
    if "member" in plain:
        return found[plain["member"]]
    if "values" not in plain:
        return found
    if not (isinstance(found, type) and (is_dataclass(found) or issubclass(found, tuple))):
        raise LevergateError(f"{plain['module']}.{plain['name']} is not a lever or a record.")
    # A default needs no looking up, so it may be any library's function.
    specs = fields(found) if is_dataclass(found) else ()
    defaults = {it.name: _plain(it.default) for it in specs if it.default is not MISSING}
    given = {name: it for name, it in plain["values"].items() if defaults.get(name, MISSING) != it}
    return found(**{name: _revived(it) for name, it in given.items()})


def _definition(module: str, name: str) -> Any:
    here = Path.cwd()
    root = next((it for it in (here, *here.parents) if (it / "levers").is_dir()), here)
    campaign = {f"levers.{path.stem}" for path in (root / "levers").glob("*.py")}
    installed = {point.module for point in entry_points(group=ENTRY_POINT_GROUP)}
    if module not in {*campaign, *installed, "worldmodels.controls"}:
        raise LevergateError(
            f"it needs {module}.{name}, which is neither in levers/ nor an installed lever. Run "
            "this from its campaign's folder, or install the lever."
        )
    if module in campaign and str(root) not in sys.path:
        sys.path.insert(0, str(root))
    try:
        found = vars(importlib.import_module(module)).get(name)
    except Exception as error:
        raise LevergateError(import_failure(error, module, root)) from error
    if getattr(found, "__module__", None) != module:  # so nothing that the module only imports
        raise LevergateError(f"it needs {name}, which {module} does not define. Restore it there.")
    return found
