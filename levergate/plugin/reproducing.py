"""The command that runs one experiment and no other."""

import re
import shlex

import pytest

from levergate.plugin.collection import GateFile
from levergate.plugin.items import LINK

_KEYWORD = re.compile(r"(?!(and|or|not)$)\w[\w.+-]*", re.ASCII)


def command_for(item: pytest.Item) -> str:
    """For the experiment that this test belongs to, from the campaign's root."""
    profile = item.stash[LINK][0].profile
    options = [] if profile in ("laptop", "logs") else [f"--gate-profile={profile}"]
    return shlex.join(["pytest", *_selection(item), *options])


def _selection(item: pytest.Item) -> list[str]:
    """The shortest that is exact: `-k` matches any part of any name, and has a syntax."""
    trial, file = item.stash[LINK][0], item.getparent(GateFile)
    assert file
    linked = [it for it in file.items if LINK in it.stash]
    own = [it for it in linked if it.stash[LINK][0] is trial]
    others = [it for it in linked if it not in own]
    if not others and f"[{trial.name}]" not in own[0].name:
        return [trial.place]
    words = (word for it in others for word in (*it.keywords, *it.extra_keyword_matches))
    if _KEYWORD.fullmatch(trial.name) and not any(trial.name.lower() in it.lower() for it in words):
        return [trial.place, "-k", trial.name]
    gates = [it for it in own if it.stash[LINK][1].kind == "gate"]
    return [f"{trial.place}::{it.nodeid.partition('::')[2]}" for it in gates or own]
