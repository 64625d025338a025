"""Trains the full-size agent for a few steps on each task of the `paper` campaign.

Only the random start is cut short. The code is compiled without optimisation, so the times say
nothing of a real run.
"""

import argparse
import time
from dataclasses import replace

import jax
import numpy as np

from levergate.arm import Setting
from worldmodels import DENSE, MORE_OBJECTS, PANDA, SPARSE, TDMPC2, EntityGraph
from worldmodels.profiles import PAPER
from worldmodels.tasks import PUCK_TASKS

SUITES = [task for suite in (DENSE, SPARSE, PANDA, MORE_OBJECTS) for task in PAPER.suites[suite]]
TASKS = [*SUITES, "HumanoidRun", "CheetahRun+64"]
RANDOM, PLANNED = 8, 2  # decisions


def train_briefly(task: str) -> str:
    started = time.perf_counter()
    trainer = (EntityGraph if task in PUCK_TASKS else TDMPC2)().trainer(Setting("paper", task))
    schedule = replace(trainer.schedule, random_decisions=RANDOM, first_updates=1)
    trainer = trainer._replace(schedule=schedule, optimisation=0)
    state = trainer.start(seed=0)
    before = [np.array(it) for it in state.learner.model.all_parameters()]
    state = trainer.advance(state, RANDOM + PLANNED)
    after = jax.device_get(state.learner.model.all_parameters())
    stored = [it[: RANDOM + PLANNED] for it in state.replay.steps]
    assert all(np.isfinite(it).all() for it in (*after, *stored)), f"{task} diverged"
    assert not all(map(np.array_equal, before, after)), f"{task} learned nothing"
    parameters, seconds = sum(it.size for it in after), time.perf_counter() - started
    return f"| {task} | {parameters:,} | {int(state.learner.updates)} | {seconds:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", nargs="*", default=TASKS)
    print("| Task | Parameters | Updates | Seconds, with compiling |")
    for task in parser.parse_args().tasks:
        print(train_briefly(task), flush=True)


if __name__ == "__main__":
    main()
