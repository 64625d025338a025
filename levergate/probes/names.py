"""What the arrays of a rollout file are called, and the other spellings that are understood."""

import re
from dataclasses import fields
from difflib import get_close_matches

from levergate.probes.rollouts import Rollouts

ARRAYS = tuple(
    each.name for each in fields(Rollouts) if each.name not in ("held_out", "flat", "notes")
)
REQUIRED = ("latent", "value", "reward")
COUNT = r"count(\d+)_"

_SPELLINGS = {name.replace("_", "").removesuffix("s"): name for name in ARRAYS} | {
    "episodelength": "length",
    "gamma": "discount",
    "ob": "observation",
    "similaritie": "similarity",
    "untrainedsimilaritie": "untrained_similarity",
}


def canonical(name: str) -> str | None:
    """The name that `save` would use. Case, separators and a plural ending do not matter."""
    prefix, rest = _parts(name)
    return prefix + _SPELLINGS[rest] if rest in _SPELLINGS else None


def misspelling_of(name: str) -> str | None:
    prefix, rest = _parts(name)
    if rest.startswith("next"):
        return None  # as in `next_observation`, which is another array and no slip
    close = get_close_matches(rest, _SPELLINGS, n=1, cutoff=0.82)
    return prefix + _SPELLINGS[close[0]] if close else None


def _parts(name: str) -> tuple[str, str]:
    squeezed = re.sub(r"[\s_-]", "", name.lower())
    match = re.fullmatch(r"(flat)?(?:count(\d{1,4}))?(.*?)s?", squeezed)
    assert match is not None
    flat, count, rest = match.groups()
    return ("flat_" if flat else "") + (f"count{int(count)}_" if count else ""), rest
