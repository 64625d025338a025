"""The flags of `levergate compare`, and the logs, margin and ranges that they state."""

import argparse
import math
from typing import TYPE_CHECKING, Any

from levergate.errors import LevergateError

if TYPE_CHECKING:
    from levergate.logs import LoadedArms, Logs
    from levergate.stats import Margin, ScoreRange

ARMS = ("baseline", "candidate")


def add_reading_flags(compare: argparse.ArgumentParser) -> None:
    group = compare.add_argument_group(
        "reading", "For one arm alone, write --baseline-where, --candidate-column and so on."
    )
    flags: dict[str, dict[str, Any]] = {
        "where": {
            "metavar": "COLUMN=VALUE",
            "type": _condition,
            "action": "append",
            "help": "keep these rows, such as eval_type=mppi; * matches any text; repeatable",
        },
        "column": {"metavar": "NAME", "help": "the column, key or tag of the score"},
        "step-column": {"metavar": "NAME", "help": "the column of the step"},
        "seed-column": {"metavar": "NAME", "help": "the column that tells a file's runs apart"},
        "step-scale": {
            "metavar": "N",
            "type": _finite,
            "help": "multiply steps by N, such as an action repeat",
        },
        "attempt": {
            "choices": ("first", "last", "longest", "resumed"),
            "help": "what to keep of a seed that was run more than once",
        },
        "decimal": {
            "choices": ("point", "comma"),
            "help": "the decimal mark, where 1,234 could be read both ways",
        },
    }
    for flag, options in flags.items():
        group.add_argument(f"--{flag}", **options)
        for arm in ARMS:
            group.add_argument(f"--{arm}-{flag}", **options).help = argparse.SUPPRESS
    compare.set_defaults(reading=[flag.replace("-", "_") for flag in flags])

    group = compare.add_argument_group("runs")
    group.add_argument("--task", metavar="NAME", action="append", help="only this task; repeatable")
    group.add_argument(
        "--budget", metavar="STEP", type=_steps, help="judge at this step, such as 500000 or 500k"
    )
    group.add_argument(
        "--keep-short-runs",
        action="store_true",
        help="keep runs whole instead of cutting a task's runs to its shortest",
    )
    group.add_argument(
        "--average-repeats",
        action="store_true",
        help="take scores that share a step as episodes of one evaluation",
    )


def add_judging_flags(compare: argparse.ArgumentParser) -> None:
    group = compare.add_argument_group("judging")
    group.add_argument(
        "--margin",
        metavar="GAIN",
        help="the least gain worth having: 10%% or 0.1 (default), 1.5x, or 50pts of score",
    )
    group.add_argument(
        "--method",
        choices=("guarded", "percentile"),
        default="guarded",
        help="percentile reproduces published intervals, and is uncalibrated",
    )
    low = group.add_mutually_exclusive_group()
    low.add_argument("--floor", metavar="LOW", type=_finite, help="the score of a diverged seed")
    low.add_argument(
        "--range",
        metavar=("LOW", "HIGH"),
        nargs=2,
        type=_finite,
        help="the scores that are possible; LOW is the floor",
    )
    group.add_argument(
        "--task-range",
        metavar=("TASK", "LOW", "HIGH"),
        nargs=3,
        action="append",
        default=[],
        help="the range of one task; repeatable",
    )


def _condition(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"{text!r} is not COLUMN=VALUE")
    return name.strip(), value


def _finite(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"{text!r} is not a finite number")
    return value


def _steps(text: str) -> int:
    power = {"k": "e3", "m": "e6"}.get(text[-1:].lower())
    try:
        if (steps := _finite(text[:-1] + power if power else text)) >= 1 and steps.is_integer():
            return int(steps)
    except argparse.ArgumentTypeError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of steps, such as 500000 or 500k")


def margin_of(args: argparse.Namespace) -> "Margin":
    from levergate.stats import Absolute, Ratio

    text = args.margin or "10%"
    try:
        if text.endswith("pts"):
            return Absolute(_finite(text.removesuffix("pts")))
        if text.endswith("x"):
            return Ratio(_finite(text.removesuffix("x")))
        if text.endswith("%"):
            return _finite(text.removesuffix("%")) / 100
        # A bare 50 may mean points or per cent, and as a share it would turn any gain into a null.
        if (share := _finite(text)) < 1:
            return share
    except argparse.ArgumentTypeError:
        pass
    raise LevergateError(f"--margin {text}: write 10% or 0.1, a ratio as 1.5x, or points as 50pts.")


def logs_of(args: argparse.Namespace, arm: str) -> "Logs":
    from levergate.logs import Logs

    options = {}
    for name in args.reading:
        own = getattr(args, f"{arm}_{name}")
        options[name] = getattr(args, name) if own is None else own
    options["where"] = {}
    for conditions in (args.where or [], getattr(args, f"{arm}_where") or []):
        if len(dict(conditions)) < len(conditions):
            raise LevergateError("--where names one column twice. To match several values, use *.")
        options["where"].update(conditions)
    return Logs(
        getattr(args, arm),
        budget=args.budget,
        keep_short_runs=args.keep_short_runs,
        average_repeats=args.average_repeats,
        **options,
    )


def ranges_of(args: argparse.Namespace, loaded: "LoadedArms") -> "dict[str, ScoreRange]":
    from levergate.stats import ScoreRange

    ranges = {}
    if args.range or args.floor is not None:
        ranges = dict.fromkeys(loaded.budgets, ScoreRange(*(args.range or [args.floor])))
    for task, *bounds in args.task_range:
        if task not in loaded.budgets:
            raise LevergateError(
                f"--task-range: no task {task!r}. The tasks are {', '.join(loaded.budgets)}."
            )
        try:
            ranges[task] = ScoreRange(*map(_finite, bounds))
        except argparse.ArgumentTypeError as error:
            raise LevergateError(f"--task-range: {error}.") from None
    for task, seeds in loaded.diverged.items():
        if task not in ranges:
            raise LevergateError(
                f"{seeds[0]} diverged: its score is not finite. Dropping it would favour its arm, "
                "so give the task's lowest score with --floor LOW or --range LOW HIGH."
            )
    return ranges
