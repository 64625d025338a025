"""A trainer with planted effects and no JAX, so that the harness's answers can be known."""

import json
import os
import signal
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from levergate import LevergateError, ScoreRange
from levergate.arm import Budget, Description, Estimate, Platform, Run, Suite

SUITE = Suite("toy")
TASKS = ("north", "south", "east", "west")


@dataclass(frozen=True)
class Knob:
    """Adds `gain` to every evaluation."""

    gain: float = 0.0
    early: float = 0.0  # added to the first half of the curve
    noise: float = 2.0  # the sample deviation of any five seeds in a row
    only_on: tuple = TASKS
    live: bool = True
    fault: str = ""  # "crash", "raise", "short", "nan", "always nan" or "hang"
    steps: int = 100
    learning: float = 0.0  # FLOPs added, to the plain agent's 60 and 40
    acting: float = 0.0
    planner: str = "plain"


@dataclass(frozen=True, init=False)
class Toy:
    """Scores about 100 on every task. Each run adds a line to runs.txt."""

    levers: tuple

    def __init__(self, *levers):
        object.__setattr__(self, "levers", levers)

    def describe(self):
        return Description("Toy", self.levers)

    def tasks(self, suite, profile):
        return TASKS[:1]

    def budget(self, setting):
        if setting.task not in TASKS:
            raise LevergateError(f"unknown task {setting.task!r}")
        steps = setting.steps or max([100, *(lever.steps for lever in self.levers)])
        schedule = tuple(steps * n // 10 for n in range(1, 11))
        return Budget(steps, steps, steps, schedule, 2, ScoreRange(0, 500))

    def configuration(self, setting):
        return asdict(setting)

    @staticmethod
    def platform():
        device = os.environ.get("TOY_DEVICE", "abacus")
        return Platform({"device": device}, int(os.environ.get("TOY_GPUS", 0)), memory=2**30)

    def estimate(self, setting, platform):
        seconds, memory = os.environ.get("TOY_NEEDS", "0 0").split()
        return Estimate(float(seconds), int(memory))

    def run(self, setting, seeds, progress):
        for seed in seeds:
            yield seed, self._train(setting, seed.number, progress)

    def _train(self, setting, seed, progress):
        levers = [it for it in self.levers if it.live and setting.task in it.only_on]
        names = "+".join(type(lever).__name__ for lever in self.levers) or "plain"
        names += "" if setting.effort == (1, 1) else "*{}*{}".format(*setting.effort)
        gpu = os.environ.get("CUDA_VISIBLE_DEVICES", "-")
        with Path("runs.txt").open("a") as file:
            file.write(f"{names} {setting.task} {seed} {os.getpid()} {gpu}\n")
        faults = {lever.fault for lever in levers}
        if "crash" in faults:
            print("last words")
            os.kill(os.getpid(), signal.SIGKILL)
        if "raise" in faults:
            raise RuntimeError("the toy broke")
        time.sleep(600 if "hang" in faults and seed == 1 else float(os.environ.get("TOY_SLEEP", 0)))
        progress(0.5)
        noise = max([2, *(lever.noise for lever in levers)])
        level = 100 + sum(lever.gain for lever in levers) + noise * (seed % 5 - 2) / 2.5**0.5
        if "always nan" in faults or ("nan" in faults and seed == 0):
            level = float("nan")
        # TOY_PER_FLOP is what more compute is worth to any agent.
        flops = {
            "learning": (60 + sum(it.learning for it in levers)) * setting.effort.learning,
            "acting": (40 + sum(it.acting for it in levers))
            * (1 if "TOY_NO_PLANNER" in os.environ else setting.effort.acting),
        }
        level += (sum(flops.values()) - 100) * float(os.environ.get("TOY_PER_FLOP", 0))
        early = sum(lever.early for lever in levers)
        returns = [[level + early * (n < 5)] * 2 for n in range(9 if "short" in faults else 10)]
        planner = levers[-1].planner if levers else "plain"
        return Run(returns, {"planner": planner}, traces={"returns": str(returns)}, flops=flops)

    def rollouts(self, setting, folder):
        """Its value is linear in its latent, but for a lever's `noise` above 2."""
        import numpy as np

        from levergate.probes import Rollouts

        draw = np.random.default_rng(
            json.loads((folder / "identity.json").read_text())["identity"]["seed"]
        ).standard_normal
        latent, noise = draw((12, 60, 4)), max([2, *(it.noise for it in self.levers)]) - 2
        return Rollouts(latent, latent[..., 0] + noise * draw((12, 60)), draw((12, 60)))

    def diagnose(self, setting, folder, levers):
        return {"gain": sum(lever.gain for lever in self.levers)}
