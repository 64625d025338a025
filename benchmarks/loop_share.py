"""Where the token agent's training loop spends its processor time, on one core.

python benchmarks/loop_share.py
"""

import os
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from levergate.arm import Setting
from levergate.machine import ONE_THREAD
from worldmodels import TokenTransformer, learner
from worldmodels.devices import compiled
from worldmodels.loop import Stream, Training
from worldmodels.planner import planner_of

DECISIONS, REPEATS = 125, 9


def seconds(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.process_time()
    result = jax.block_until_ready(work(*arguments))
    return time.process_time() - started, result


def main() -> None:
    os.environ.update(ONE_THREAD)
    trainer = TokenTransformer().trainer(Setting("laptop", "CartpoleSwingup"))

    def update(state: Training) -> Any:
        def once(n: Any, before: Any) -> Any:
            return learner.update(before, state.replay, n, state.key(Stream.UPDATES, n))

        return jax.lax.fori_loop(0, DECISIONS, once, state.learner)

    def acting(state: Training) -> Any:
        model = state.learner.model

        def once(n: Any, memory: Any) -> Any:
            latent = model.encode(state.replay.steps.observation[n])
            return planner_of(model).act(latent, memory, state.key(Stream.ACTIONS, n), True)[1]

        return jax.lax.fori_loop(0, DECISIONS, once, state.memory)

    def physics(state: Training) -> Any:
        def once(n: Any, outcome: Any) -> Any:
            return trainer.environment.step(outcome, state.replay.steps.action[n])

        return jax.lax.fori_loop(0, DECISIONS, once, state.outcome)

    made = trainer.schedule.random_decisions
    state, rows = trainer.advance(trainer.start(100), made), []
    parts = [compiled(part, trainer.optimisation) for part in (update, acting, physics)]
    for _ in range(1 + REPEATS):
        made += DECISIONS
        whole, state = seconds(trainer.advance, state, made)
        rows.append([whole, *(seconds(part, state)[0] for part in parts)])
    times = np.array(rows[1:])  # the first pass compiles
    shares = times[:, 1:] / times[:, :1]
    print(f"the loop: {1000 * np.median(times[:, 0]) / DECISIONS:.1f} ms a decision")
    names = "update", "acting", "physics", "the rest"
    for name, share in zip(names, (*shares.T, 1 - shares.sum(axis=1)), strict=True):
        print(f"{name}: {np.median(share):.1%} ({share.min():.1%} to {share.max():.1%})")


if __name__ == "__main__":
    main()
