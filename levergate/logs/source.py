"""The `Logs` arm: where finished runs are, and how to read them."""

import math
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, get_args

from levergate.errors import LevergateError

Attempt = Literal["first", "last", "longest", "resumed"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class Logs:
    """Finished runs. Nothing is read until they are compared.

    Each option is the flag of `levergate compare` with the same name.

    Attributes:
        pattern: A file, a folder, or a path with `{task}`, `{seed}`, `*` or `**`.
        where: Keep the rows whose column has this value. `*` in a value matches any text.
        budget: Judge at this step at the latest.
        keep_short_runs: Keep every run whole instead of cutting all to the shortest.
        column: The column, key or tag that holds the score.
        step_column: The column that holds the step.
        seed_column: The column that tells the runs of one file apart.
        step_scale: Multiply steps by this, such as an action repeat.
        attempt: What to keep of a seed that was run more than once.
        average_repeats: Take scores that share a step as episodes of one evaluation.
        decimal: The decimal mark, where `1,234` or `1.234` could be read both ways.
    """

    pattern: str
    _: KW_ONLY
    where: Mapping[str, str] = field(default_factory=dict, hash=False)
    budget: int | None = None
    keep_short_runs: bool = False
    column: str | None = None
    step_column: str | None = None
    seed_column: str | None = None
    step_scale: float | None = None
    attempt: Attempt | None = None
    average_repeats: bool = False
    decimal: DecimalMark | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "pattern", os.fspath(self.pattern))
        if not self.pattern:
            raise LevergateError("The path to an arm's logs is empty.")
        for name, number in (("budget", self.budget), ("step scale", self.step_scale)):
            if number is not None and not 0 < number < math.inf:
                raise LevergateError(f"The {name} must be a positive number, not {number}.")
        for name, value, choices in (
            ("attempt", self.attempt, get_args(Attempt)),
            ("decimal", self.decimal, get_args(DecimalMark)),
        ):
            if value is not None and value not in choices:
                raise LevergateError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
