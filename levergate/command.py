"""The `Command` arm: any trainer, in any framework, that leaves a log."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

from levergate import files
from levergate.arm import Description, Platform, Run, Seed, Setting, Suite
from levergate.command_files import files_of
from levergate.errors import LevergateError, short_path
from levergate.stats import ScoreRange

ONLY_TASK = "task"  # of a command that takes none
_PLACEHOLDER = re.compile(r"\{(task|seed|out|steps|python)\}")
_SHELL_WORDS = {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>", "2>&1"}
_READING = ("where", "column", "step_column", "step_scale", "average_repeats")


@dataclass(frozen=True)
class Command:
    """A trainer that is run from the campaign's folder, once for each task and seed.

    Attributes:
        template: Split as a shell would, but no shell runs it. It needs `{seed}` and `{out}`, an
            empty folder for its log. It may use `{task}`, the experiment's `{steps}` and pytest's
            own `{python}`.
        sources: Globs of other files that shape a run. Those that the command names count
            already, and so do the project's modules that a named script imports.
        scores: The possible returns. A seed that diverges takes the lowest.
        resumes: Leave in `{out}` what an interrupted run wrote, for the trainer to pick up.
        where, column, step_column, step_scale, average_repeats: As for `Logs`.
    """

    template: str
    _: KW_ONLY
    sources: Sequence[str] | str = ()
    scores: ScoreRange | None = None
    resumes: bool = False
    where: dict[str, str] = field(default_factory=dict, hash=False)
    column: str | None = None
    step_column: str | None = None
    step_scale: float | None = None
    average_repeats: bool = False
    root: Path = field(default=Path(), repr=False)
    _files: dict[str, dict[str, str]] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.template, str):
            raise LevergateError(f"Command({self.template!r}): give the command as one string.")
        if not isinstance(self.scores, ScoreRange | None):
            raise LevergateError(f"scores={self.scores!r}: give a ScoreRange(low, high).")
        # Its path differs between machines, and a plan may not.
        own = (
            rf"(?<!\S)({re.escape(shlex.quote(sys.executable))}|{re.escape(sys.executable)})(?!\S)"
        )
        object.__setattr__(self, "template", re.sub(own, "{python}", self.template))
        try:
            words = self._words
        except ValueError as error:
            raise LevergateError(f"Command({self.template!r}): {error}.") from error
        for needed in ("{seed}", "{out}"):
            if needed not in self.template:
                raise LevergateError(f"Command({self.template!r}) must pass {needed} on.")
        if found := _SHELL_WORDS.intersection(words) or re.findall(r"^\w+=", words[0]):
            raise LevergateError(
                f"Command({self.template!r}): no shell runs it, so {min(found)} would do nothing. "
                "Put that in a script, or start with `env NAME=value`."
            )

    def within(self, root: Path) -> "Command":
        return replace(self, root=root, _files={})

    def describe(self) -> Description:
        default = () if "{task}" in self.template else (ONLY_TASK,)
        return Description("Command", (" ".join(self.template.split()),), self.scores, default)

    def tasks(self, suite: Suite, profile: str) -> tuple[str, ...]:
        raise LevergateError("A Command takes task names of its own, not a suite.")

    def budget(self, setting: Setting) -> None:
        if "{steps}" in self.template and setting.steps is None:
            raise LevergateError(
                f"The command uses {{steps}}, but the experiment gives none for {setting.profile}."
            )
        if "{steps}" not in self.template and setting.steps is not None:
            raise LevergateError("The experiment gives steps=, so the command must use {steps}.")

    def configuration(self, setting: Setting) -> dict[str, Any]:
        if setting.task not in self._files:
            self._files[setting.task] = self._read_files(setting)
        read = self._files[setting.task]
        return {"words": self._words, "steps": setting.steps, **self._reading, "files": read}

    def estimate(self, setting: Setting, platform: Platform) -> None:
        return None

    @staticmethod
    def platform() -> Platform:
        cards = _cards()
        listed = os.environ.get("CUDA_VISIBLE_DEVICES")
        visible = len(cards) if listed is None else len([it for it in listed.split(",") if it])
        gpus = 0 if listed == "-1" else min(len(cards), visible)
        return Platform({"device": " + ".join(sorted(set(cards))) if gpus else "cpu"}, gpus)

    def run(
        self, setting: Setting, seeds: Sequence[Seed], progress: Callable[[float], None]
    ) -> Iterator[tuple[Seed, Run]]:
        for seed in seeds:
            out = seed.folder.absolute() / "out"
            with files.writing_to(out):
                if out.exists() and not self.resumes:
                    shutil.rmtree(out)
                out.mkdir(parents=True, exist_ok=True)
            self._check_files(setting)
            self._call(self._filled(setting, seed=seed.number, out=out))
            self._check_files(setting)
            yield seed, self._read(out, seed.number)

    def diagnose(self, setting: Setting, folder: Path, levers: tuple[Any, ...]) -> dict[str, float]:
        return {}

    @property
    def _words(self) -> list[str]:
        return shlex.split(self.template)

    @property
    def _reading(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _READING}

    def _filled(self, setting: Setting, **values: object) -> list[str]:
        """Values go in after the split, so that no character in them has any meaning."""
        values |= {"task": setting.task, "steps": setting.steps, "python": sys.executable}
        return [
            _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), word)
            for word in self._words
        ]

    def _read_files(self, setting: Setting) -> dict[str, str]:
        globs = [self.sources] if isinstance(self.sources, str) else self.sources
        return files_of(self._filled(setting), globs, self.root)

    def _check_files(self, setting: Setting) -> None:
        now = self._read_files(setting)
        for name, before in self.configuration(setting)["files"].items():
            if now.get(name) != before:
                raise LevergateError(
                    f"{name} changed while pytest was running. Run it again. If the trainer writes "
                    "that file, keep it in {out}."
                )

    def _call(self, words: list[str]) -> None:
        print(shlex.join(words), flush=True)
        try:
            status = subprocess.run(words, cwd=self.root, stdin=subprocess.DEVNULL).returncode
        except OSError as error:
            raise LevergateError(f"{words[0]} cannot be run: {error.strerror}.") from error
        if status:
            ending = f"exit status {status}" if status > 0 else f"signal {-status}"
            raise LevergateError(f"The command failed ({ending}).")

    def _read(self, out: Path, seed: int) -> Run:
        from levergate.logs import Logs, load_run  # slow to import

        if not any(out.iterdir()):
            raise LevergateError(
                f"The command wrote no log in {short_path(out)}. At its simplest that is "
                "{out}/eval.csv, with the columns step,reward."
            )
        logs = Logs(out.name, **self._reading)
        curve, meaning = load_run(logs, root=out.parent, seed=str(seed))
        if meaning.unit is None:
            raise LevergateError(f"The log in {short_path(out)} has no steps, so no budget.")
        facts = {"scores from": meaning.phase, "steps counted as": meaning.unit}
        facts = {name: value for name, value in facts.items() if value}
        return Run(curve.returns.tolist(), facts, steps=curve.steps.tolist())


def _cards() -> list[str]:
    """The name of each GPU, by NVIDIA's driver."""
    if shutil.which("nvidia-smi") is None:
        return []
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True)
    return [] if answer.returncode else answer.stdout.strip().splitlines()
