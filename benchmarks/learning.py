"""How well a plain agent learns, beside random actions.

python benchmarks/learning.py CartpoleSwingup --steps 32000 --seeds 10
python benchmarks/learning.py PucksEasy --agent EntityGraph --first-seed 100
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
from worldmodels import TDMPC2, EntityGraph, FlatControl, TokenTransformer, training
from worldmodels.agent import Agent
from worldmodels.devices import compiled
from worldmodels.evaluation import play
from worldmodels.planner import random_planner
from worldmodels.tasks import PUCK_TASKS

AGENTS = {it.__name__: it for it in (TDMPC2, TokenTransformer, EntityGraph, FlatControl)}
RANDOM_EPISODES = 40
RANDOM_PUCK_EPISODES = 1000  # where the pucks start decides much of a return


def train(agent: Agent, setting: Setting, seed: int) -> tuple[list[list[float]], float]:
    done = training.train(agent.trainer(setting), seed)
    return done.returns.tolist(), done.seconds


def random_return(agent: Agent, setting: Setting) -> float:
    trainer = agent.trainer(setting)
    model = trainer.start(0).learner.model
    count = RANDOM_PUCK_EPISODES if setting.task in PUCK_TASKS else RANDOM_EPISODES
    episodes = partial(play, trainer.evaluated_in, model, random_planner(model), count)
    return float(compiled(episodes, 0)(jax.random.PRNGKey(0)).returns.mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--agent", choices=AGENTS, default="TDMPC2")
    parser.add_argument("--profile", choices=PROFILES, default="laptop")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    agent = AGENTS[options.agent]()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    os.environ.update(ONE_THREAD)
    platform = agent.platform()
    print(platform.facts)
    print("| Task | Steps | Seeds | Final | Worst seed | Random | Seconds a seed |")
    workers = 1 if platform.gpus else len(worker_variables(0))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for task in options.tasks:
            setting = Setting(options.profile, task, options.steps)
            budget = agent.budget(setting)
            runs = pool.map(partial(train, agent, setting), seeds)
            random = pool.submit(random_return, agent, setting)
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
