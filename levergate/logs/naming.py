"""What a path says about the run in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from levergate.logs import columns
from levergate.logs.filters import label

_EXTENSION = re.compile(r"(\.(csv|tsv|jsonl|ndjson|json|txt|npz))?(\.gz)?$", re.IGNORECASE)
_SEED = re.compile(r"(?:(?<![a-z])seed[ _=-]?|(?<![a-z0-9])s)(\d+)(?![a-z0-9])", re.IGNORECASE)
_CLEANRL = re.compile(r"(.+?)__.+__(\d+)__\d+")  # environment, script, seed, time
_NUMBERED = re.compile(r"([a-z].*)[ _-]\d+|(run|trial)\d+", re.IGNORECASE)
_GENERIC = (
    columns.EVALUATION
    | columns.TRAINING
    | {"log", "logs", "metrics", "progress", "scores", "results", "history", "episodes", "rewards"}
    | {"returns", "tb", "tensorboard", "events", "summary", "summaries", "out", "output"}
)


@dataclass(frozen=True)
class Naming:
    """A path, taken apart.

    Attributes:
        seed: The seed, if the path states one.
        run: What to call the run otherwise.
        numbered: The run's name ends in a number, as in `PPO_2`.
        group: The rest of the path, which may be a task.
        phase: "evaluation" or "training", from names such as `eval.csv` and `train/`.
    """

    seed: str
    run: str
    numbered: bool
    group: tuple[str, ...]
    phase: str | None


def stem(name: str) -> str:
    if "tfevents" in name.lower():
        return "events"
    if re.fullmatch(r"\d+\.monitor\.csv", name.lower()):
        return "monitor"
    return _EXTENSION.sub("", name, count=1)


def read_names(parts: Sequence[str]) -> Naming:
    """Parse folder names and a file's stem, outermost first."""
    seed, phase = "", None
    names: list[str] = []
    for part in parts:
        if match := _CLEANRL.fullmatch(part):
            part, seed = match[1], label(match[2])
        elif match := _SEED.search(part):
            part, seed = part[: match.start()] + part[match.end() :], label(match[1])
        if _GENERIC.issuperset(columns.words(part)):
            phase = columns.phase(part) or phase
        else:
            names.append(part.strip(" _-.,"))
    numbers = [index for index, name in enumerate(names) if name.isdigit()]
    if not seed and numbers:
        seed = label(names.pop(numbers[-1]))
    if seed or not names:
        return Naming(seed, seed, False, tuple(names), phase)
    numbered = _NUMBERED.fullmatch(names[-1])
    series = [numbered[1] or numbered[2]] if numbered else []
    return Naming("", "/".join(names), bool(numbered), (*names[:-1], *series), phase)
