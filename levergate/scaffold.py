"""`levergate init`: a new campaign, from the files in starter/."""

import os
from pathlib import Path

from levergate import files
from levergate.errors import LevergateError

_STARTER = Path(__file__).with_name("starter")


def init_campaign(directory: Path) -> list[Path]:
    """Write the starter files, and give their paths. Nothing is overwritten."""
    templates = {
        directory / template.relative_to(_STARTER).with_suffix(""): template
        for template in sorted(_STARTER.rglob("*.template"))
    }
    if taken := [str(path) for path in templates if os.path.lexists(path)]:
        raise LevergateError(f"Nothing was written, as these exist already: {', '.join(taken)}.")
    for path, template in templates.items():
        files.write_text(path, template.read_text(encoding="utf-8"))
    return list(templates)
