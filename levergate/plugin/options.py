"""The command-line options, and the campaign that they ask for."""

import argparse
from itertools import combinations
from pathlib import Path

import pytest

from levergate.arm import PROFILES
from levergate.campaign import MOST_HOURS, Campaign
from levergate.plugin import executors

_SWITCHES = {
    "plan": "Print the runs to do, their time and the gain that they can detect. Run nothing.",
    "pilot": "Run only the mechanism checks, which lock nothing.",
    "register": "Lock the selected plans into reports/registry.jsonl now. Run nothing.",
    "record": "Close the selected experiments: write their evidence under reports/.",
    "rerun": "Train recorded experiments again, and show whether they replicate.",
}
_GO_TOGETHER = [{"pilot", "record"}, {"pilot", "rerun"}, {"record", "rerun"}, {"plan", "rerun"}]


def add_options(group: pytest.OptionGroup) -> None:
    group.addoption(
        "--gate-profile",
        choices=PROFILES,
        default="laptop",
        help="The size at which to train (default: laptop).",
    )
    for name, text in _SWITCHES.items():
        group.addoption(f"--gate-{name}", action="store_true", help=text)
    group.addoption(
        "--gate-amend",
        type=_reason,
        metavar="REASON",
        help="Accept edits to the selected registered plans, and put this reason on record.",
    )
    group.addoption(
        "--gate-max-hours",
        type=float,
        default=MOST_HOURS,
        metavar="H",
        help="Refuse an experiment that should take longer to reach its first look "
        f"(default: {MOST_HOURS}).",
    )
    executors.add_options(group)


def check_options(config: pytest.Config) -> None:
    option = config.option
    given = [name for name in _SWITCHES if getattr(option, f"gate_{name}")]
    clashes = [pair for pair in combinations(given, 2) if set(pair) not in _GO_TOGETHER]
    for one, other in clashes:
        raise pytest.UsageError(f"--gate-{one} and --gate-{other} do not go together.")
    for name in ("record", "register", "amend", "rerun"):
        if getattr(option, f"gate_{name}") and option.gate_profile == "debug":
            raise pytest.UsageError(
                f"--gate-{name}: results of the debug profile are not findings, and never lock."
            )


def make_campaign(config: pytest.Config, root: Path) -> Campaign:
    option = config.option
    return Campaign(
        root,
        option.gate_profile,
        executors.make_runner(config, root),
        # Planning prices an edited plan as if it had been amended.
        amend=option.gate_amend or ("" if option.gate_plan else None),
        only_plans=option.gate_plan,
        rerun=option.gate_rerun,
        pilots_only=option.gate_pilot,
        most_hours=option.gate_max_hours,
    )


def _reason(text: str) -> str:
    # `pytest --gate-amend gates/` would otherwise take the folder for the reason.
    if not text.strip() or text.partition("/")[0] == "gates":
        raise argparse.ArgumentTypeError("say why, in words.")
    return text.strip()
