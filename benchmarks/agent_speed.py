"""Times the agent on one core: an update and a plan, the whole loop, levers, physics and compiling.

python benchmarks/agent_speed.py [sizes] [profiles] [levers] [physics]
"""

import argparse
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import psutil

from levergate.arm import Setting
from levergate.machine import ONE_THREAD
from worldmodels import TDMPC2, Lever, Rollout, flops, learner, replay
from worldmodels.devices import compiled
from worldmodels.environment import Environment
from worldmodels.loop import Stream, Training
from worldmodels.planner import planner_of
from worldmodels.trainer import Trainer

TASKS = {"debug": "CartpoleSwingup", "laptop": "CartpoleSwingup", "paper": "CheetahRun"}
REPEATS = {"debug": 100, "laptop": 40, "paper": 2}  # in one timing
ROUNDS = {"debug": 15, "laptop": 15, "paper": 3}
RANDOM_DECISIONS = 20

Work = Callable[[int], Any]
"""Does something that many times."""


def seconds(work: Callable[[], Any]) -> float:
    """On a CPU, of this process alone, which a busy machine disturbs less."""
    clock = time.process_time if jax.default_backend() == "cpu" else time.perf_counter
    started = clock()
    jax.block_until_ready(work())
    return clock() - started


def fastest(works: dict[Any, Work], repeats: int, rounds: int) -> dict[Any, float]:
    """Seconds for one repeat of each. They take turns, since a machine's speed drifts."""
    for work in works.values():
        jax.block_until_ready(work(1))
    times = [[seconds(partial(it, repeats)) for it in works.values()] for _ in range(rounds)]
    return dict(zip(works, np.min(times, axis=0) / repeats, strict=True))


def product_rate() -> float:
    """The best float32 FLOP/s of a square matrix product, by XLA or by NumPy's BLAS."""
    rates = []
    for size in (256, 512, 1024):
        matrix = np.ones((size, size), np.float32)
        for operand in (matrix, jnp.asarray(matrix)):
            best = min(seconds(lambda it=operand: it @ it) for _ in range(12))
            rates.append(2 * size**3 / best)
    return max(rates)


# The parts of the loop, each repeated within one program as the loop repeats it.


def _update(state: Training, count: int) -> Any:
    def once(n: jax.Array, before: learner.Learner) -> learner.Learner:
        return learner.update(before, state.replay, n, state.key(Stream.UPDATES, n))

    return jax.lax.fori_loop(0, count, once, state.learner)


def _plan(state: Training, count: int) -> Any:
    model = state.learner.model

    def once(n: jax.Array, last: tuple[jax.Array, Any]) -> Any:
        latent = model.encode(state.outcome.observation + last[0][0])
        return planner_of(model).act(latent, last[1], state.key(Stream.ACTIONS, n), True)

    return jax.lax.fori_loop(0, count, once, (jnp.zeros(model.spaces.action_size), state.memory))


def _step(environment: Environment, key: jax.Array, count: int) -> Any:
    def once(n: jax.Array, before: Any) -> Any:
        return environment.step(before, jnp.sin(n + jnp.arange(environment.spaces.action_size)))

    return jax.lax.fori_loop(0, count, once, environment.reset(key))


def _with_noise_in_replay(state: Training) -> Training:
    def add(age: jax.Array, memory: replay.Replay) -> replay.Replay:
        key = jax.random.PRNGKey(age)
        step = jax.tree.map(lambda ring: jax.random.uniform(key, ring.shape[1:]), memory.steps)
        return replay.add(memory, step, age)

    return state._replace(replay=jax.lax.fori_loop(1, 200, add, state.replay))


def trainer_for(profile: str, *levers: Lever, task: str | None = None) -> Trainer:
    """With a short random start, which changes no program."""
    trainer = TDMPC2(*levers).trainer(Setting(profile, task or TASKS[profile]))
    schedule = replace(trainer.schedule, random_decisions=RANDOM_DECISIONS, first_updates=1)
    return trainer._replace(schedule=schedule)


def update_and_plan(trainer: Trainer) -> tuple[dict[str, Work], dict[str, int]]:
    """Each as work, and the FLOPs of its matrix products."""
    state = compiled(_with_noise_in_replay, 0)(trainer.start(0))
    parts = {"update": _update, "plan": _plan}
    return (
        {name: partial(compiled(it, trainer.optimisation), state) for name, it in parts.items()},
        {name: flops.count(partial(it, count=1), state).products for name, it in parts.items()},
    )


def stepping(trainer: Trainer) -> Work:
    program = compiled(_step, trainer.optimisation, static_argnums=0)
    return partial(program, trainer.environment, jax.random.PRNGKey(0))


@dataclass
class Looping:
    """Work that continues one run."""

    trainer: Trainer
    state: Training

    def __call__(self, decisions: int) -> Training:
        until = max(RANDOM_DECISIONS, int(self.state.replay.added)) + decisions
        self.state = self.trainer.advance(self.state, until)
        return self.state


def size_row(profile: str) -> str:
    works, products = update_and_plan(trainer_for(profile))
    times, rate = fastest(works, REPEATS[profile], ROUNDS[profile]), product_rate()
    total, floor = sum(times.values()), sum(products.values()) / rate
    return (
        f"| {profile} | {times['update'] * 1e3:.2f} | {times['plan'] * 1e3:.2f} "
        f"| {sum(products.values()) / 1e9:.3g} | {rate / 1e9:.0f} | {floor * 1e3:.2f} "
        f"| {total / floor:.2f}× |"
    )


def profile_row(profile: str) -> str:
    jax.config.update("jax_enable_compilation_cache", False)
    trainer, repeats = trainer_for(profile), REPEATS[profile]
    if profile == "paper":  # where a whole evaluation takes half an hour on a CPU
        brief = replace(trainer.environment, episode_decisions=1)
        trainer = trainer._replace(
            examination=brief, schedule=replace(trainer.schedule, episodes=1)
        )

    def evaluate() -> Any:
        return trainer.evaluate(looping.state, jax.random.PRNGKey(0))

    started = time.process_time()
    looping = Looping(trainer, trainer.start(0))
    looping.state = trainer.advance(looping.state, 1)
    jax.block_until_ready(evaluate())
    compiling, resident = time.process_time() - started, []
    for _ in range(6):
        looping(repeats)
        jax.block_until_ready(evaluate())
        resident.append(psutil.Process().memory_info().rss / 2**20)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10

    jax.config.update("jax_enable_compilation_cache", True)
    works = update_and_plan(trainer)[0] | {"step": stepping(trainer), "loop": looping}
    times = fastest(works, repeats, ROUNDS[profile])
    whole, parts = times.pop("loop"), sum(times.values())
    return (
        f"| {profile} | {compiling:.0f} | {parts * 1e3:.2f} | {whole * 1e3:.2f} "
        f"| {whole / parts - 1:+.0%} | {resident[0]:,.0f} | {resident[-1]:,.0f} | {peak:,.0f} |"
    )


@dataclass(frozen=True)
class Idle(Lever):
    """A loss with next to no FLOPs shows what carrying a lever costs."""

    def loss(self, rollout: Rollout) -> jax.Array:
        return rollout.actions.mean()


def lever_rows(profile: str) -> str:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from levers.jumpy import Jumpy
    from levers.rnd import RND

    trainers = {"none": trainer_for(profile)}
    trainers |= {type(it).__name__: trainer_for(profile, it) for it in (Idle(), RND(), Jumpy())}
    works = {name: Looping(it, it.start(0)) for name, it in trainers.items()}
    one_decision = replace(trainers["none"].schedule, evaluations=0, random_decisions=0)
    one_decision = replace(one_decision, steps=one_decision.action_repeat, first_updates=0)
    costs = {name: sum(flops.of_run(it.state, one_decision).values()) for name, it in works.items()}
    times = fastest(works | {"step": stepping(trainers["none"])}, REPEATS[profile], ROUNDS[profile])
    rows = []
    for name, cost in costs.items():
        share = cost / costs["none"]
        expected = times["step"] + share * (times["none"] - times["step"])
        rows.append(
            f"| {name} | {share:.2f}× | {expected * 1e3:.2f} | {times[name] * 1e3:.2f} "
            f"| {times[name] / expected - 1:+.0%} |"
        )
    return "\n".join(rows)


def physics_row(task: str) -> str:
    trainer = trainer_for("paper", task=task)
    decision = fastest({task: stepping(trainer)}, 150, 3)[task]
    return f"| {task} | {trainer.schedule.action_repeat / decision:,.0f} |"


TABLES = {
    "sizes": (
        "| Size | Update, ms | Plan, ms | GFLOP | Best GFLOP/s | Floor, ms | Over the floor |",
        size_row,
        ("laptop", "paper"),
    ),
    "profiles": (
        "| Profile | Compile, s | Update + plan + step, ms | Loop, ms | More "
        "| MiB, first stretch | MiB, sixth | MiB, peak |",
        profile_row,
        tuple(TASKS),
    ),
    "levers": (
        "| Lever | FLOPs | At the plain agent's FLOP rate, ms | Loop, ms | More |",
        lever_rows,
        ("laptop",),
    ),
    "physics": (
        "| Task | Steps a second |",
        physics_row,
        ("CartpoleSwingup", "CheetahRun", "PandaPickCube"),
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)}; all by default")
    parser.add_argument("--only", help="one profile or task")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no table is called {unknown.pop()}")
    os.environ.update(ONE_THREAD)
    print(TDMPC2.platform().facts)
    spawn = multiprocessing.get_context("spawn")
    # A process for each row, so that none inherits another's programs or memory.
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        for name in options.tables or TABLES:
            header, row, cases = TABLES[name]
            print(f"\n{header}", flush=True)
            for text in pool.map(row, [options.only] if options.only else cases):
                print(text, flush=True)


if __name__ == "__main__":
    main()
