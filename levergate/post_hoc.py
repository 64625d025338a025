"""Evidence from finished logs, for an experiment whose arms are `Logs`."""

from pathlib import Path
from typing import Any

from levergate.errors import LevergateError
from levergate.evidence import Evidence
from levergate.experiment import Declaration, Experiment, tasks_at


def has_logs(experiment: Declaration) -> bool:
    """Asked without importing `Logs`, whose readers are slow to load."""
    arms = experiment.arms.values()
    return len(arms) > 1 and all(hasattr(arm, "pattern") for arm in arms)


def read_logs(experiment: Declaration, root: Path, profile: str) -> Evidence:
    from levergate.logs import UNMATCHED, load_arms

    tasks = tasks_at(experiment.tasks, profile)
    if not isinstance(tasks, tuple):
        raise LevergateError("Logs take task names, not a suite.")
    if experiment.steps is not None or experiment.seeds != Experiment.seeds:
        raise LevergateError(
            "Logs are judged on all their seeds, so they take neither seeds= nor steps=. "
            "To cut them, give Logs a budget=."
        )
    for term in ("abstraction", "references", "baseline_pilots"):
        if getattr(experiment, term):
            raise LevergateError(f"Logs have no pilots, so they take no {term}=.")
    arms: Any = experiment.arms.values()
    loaded = load_arms(*arms, root=root, tasks=tasks)
    curves = {"baseline": loaded.baseline, "candidate": loaded.candidate}
    return Evidence(budgets=loaded.budgets, curves=curves, notes=[*loaded.notes, UNMATCHED])
