"""What the harness keeps of a finished run."""

import hashlib
from typing import Any

import jax
import numpy as np

from levergate.arm import Run
from worldmodels import flops, hooks
from worldmodels.checkpoint import Progress
from worldmodels.learner import AGENT
from worldmodels.lever import Lever
from worldmodels.loop import Training
from worldmodels.planner import planner_of
from worldmodels.trainer import Trainer

# As a share of the agent's gradient. Rounding alone gives a constant loss of weight 1 about 2e-7.
_NEGLIGIBLE = 1e-5
_ACTING_HOOKS = ("configure", "schedule", "trunk", "planner")


def summarise(trainer: Trainer, progress: Progress) -> Run:
    state, returns = progress.state, progress.returns
    learner, stored = state.learner, state.replay.steps
    model = learner.model
    updates = max(1, int(learner.updates))
    norms = {name: float(total) / updates for name, total in learner.gradient_norms.items()}
    reasons = {hooks.name_of(lever): _why_inert(lever, state, norms) for lever in trainer.levers}
    return Run(
        # The shortest decimals that are the same float32.
        returns=[[float(str(score)) for score in row] for row in returns.astype(np.float32)],
        facts={
            "parameters": sum(it.size for it in model.all_parameters()),
            "planner": planner_of(model).name,
            "seconds": round(progress.seconds, 2),
        },
        flops=flops.of_run(state, trainer.schedule),
        diagnostics={
            "steps_before_reward": int(state.unrewarded) * trainer.schedule.action_repeat,
            "gradient_norm": norms.pop(AGENT),
            "lever_gradient_norm": sum(norms.values(), 0.0),
            **{f"{name}_gradient_norm": norm for name, norm in norms.items() if len(norms) > 1},
        },
        traces={
            "world model's parameters": _digest(model.params),
            "stored rewards": _digest(stored.reward),
            "actions": _digest((stored.action, returns)),
        },
        inert={name: reason for name, reason in reasons.items() if reason},
    )


def _digest(tree: Any) -> str:
    hashed = hashlib.sha256()
    for leaf in jax.tree.leaves(tree):
        hashed.update((np.asarray(leaf) + 0).tobytes())  # adding 0 turns -0.0 into 0.0
    return hashed.hexdigest()[:16]


def _why_inert(lever: Lever, state: Training, norms: dict[str, float]) -> str | None:
    """None if it may have acted, which only the other arm's run can confirm."""
    name, reasons = hooks.name_of(lever), []
    if any(hooks.overrides(lever, hook) for hook in _ACTING_HOOKS):
        return None
    if name in norms:
        if not norms[name] <= _NEGLIGIBLE * norms[AGENT]:
            return None
        reasons.append(
            f"its loss sends no gradient to the world model, or under {_NEGLIGIBLE:g} of the "
            "agent's (is it detached, constant, or never switched on?)"
        )
    if name in state.bonuses:
        if state.bonuses[name] != 0:
            return None
        reasons.append("its bonus is always zero")
    hooks_that_act = ", ".join(("loss", "bonus", *_ACTING_HOOKS))
    return " and ".join(reasons) or f"it overrides none of the hooks that act ({hooks_that_act})"
