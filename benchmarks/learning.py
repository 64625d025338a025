"""How well the plain agent learns, beside random actions.

python benchmarks/learning.py CartpoleSwingup --steps 32000 --seeds 10
"""

import argparse
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import jax
import numpy as np

from levergate.arm import PROFILES, Setting
from levergate.machine import ONE_THREAD, worker_variables
from levergate.stats import Curve, compare_curves
from worldmodels import TDMPC2, training
from worldmodels.devices import compiled
from worldmodels.evaluation import play
from worldmodels.planner import random_planner

RANDOM_EPISODES = 40


def train(setting: Setting, seed: int) -> tuple[list[list[float]], float]:
    done = training.train(TDMPC2().trainer(setting), seed)
    return done.returns.tolist(), done.seconds


def random_return(setting: Setting) -> float:
    trainer = TDMPC2().trainer(setting)
    model = trainer.start(0).learner.model
    episodes = partial(play, trainer.environment, model, random_planner(model), RANDOM_EPISODES)
    return float(compiled(episodes, 0)(jax.random.PRNGKey(0)).returns.mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--profile", choices=PROFILES, default="laptop")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    os.environ.update(ONE_THREAD)
    platform = TDMPC2.platform()
    print(platform.facts)
    print("| Task | Steps | Seeds | Final | Worst seed | Random | Seconds a seed |")
    workers = 1 if platform.gpus else len(worker_variables(0))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for task in options.tasks:
            setting = Setting(options.profile, task, options.steps)
            budget = TDMPC2().budget(setting)
            runs = pool.map(partial(train, setting), range(options.seeds))
            random = pool.submit(random_return, setting)
            returns, seconds = zip(*runs, strict=True)
            steps = np.array(budget.evaluation_steps)
            arm = {task: [Curve(str(n), steps, np.array(it)) for n, it in enumerate(returns)]}
            final = compare_curves(arm, arm, budgets={task: budget.steps}, ranges=budget.scores)
            scores = final["final"].scores[task]["baseline"]
            print(
                f"| {task} | {budget.steps:,} | {options.seeds} "
                f"| {np.mean(scores):.0f} ± {np.std(scores, ddof=1):.0f} | {min(scores):.0f} "
                f"| {random.result():.0f} | {np.median(seconds):.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
