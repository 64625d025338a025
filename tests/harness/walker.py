"""A toy trainer that checkpoints, and the means to drive a runner with it and no pytest."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from toy import Toy

from levergate import files
from levergate.arm import Estimate, Run, Setting
from levergate.identity import arm_label, code_of
from levergate.jobs import Diagnosis, Job
from levergate.sources import Sources, digest

STAGES = 20
HALFWAY = STAGES // 2


class Walker(Toy):
    """A random walk, so that a stage lost or repeated shows in the curve.

    Each stage adds a line to stages.jsonl. Seed N stands still halfway while hold-N exists.
    With TOY_MOST_STAGES, every seed stands still for good once there are that many lines.
    """

    @staticmethod
    def platform():
        return replace(Toy.platform(), batches=bool(os.environ.get("TOY_BATCHES")))

    def estimate(self, setting, platform):
        return None  # so that each seed gets a Slurm job of its own

    def run(self, setting, seeds, progress):
        for done, seed in enumerate(seeds):
            checkpoint = seed.folder / "walk.json"
            path = json.loads(checkpoint.read_text()) if checkpoint.exists() else []
            while len(path) < STAGES:
                while (most := os.environ.get("TOY_MOST_STAGES")) and len(stages()) >= int(most):
                    time.sleep(1)
                self._note(seed, len(path), len(seeds))
                if len(path) == HALFWAY:
                    self._halfway(seed.number)
                time.sleep(float(os.environ.get("TOY_SLEEP", 0)))
                step = random.Random(f"{seed.number} {path}").random()
                path.append((path[-1] if path else 100) + step)
                files.write_text(checkpoint, json.dumps(path))
                progress((done + len(path) / STAGES) / len(seeds))
            gain = sum(lever.gain for lever in self.levers)
            yield seed, Run([[level + gain] * 2 for level in path[1::2]])
            if not seed.keep:
                checkpoint.unlink()

    def diagnose(self, setting, folder, levers):
        return {"stages": len(json.loads((folder / "walk.json").read_text()))}

    def _note(self, seed, stage, together):
        line = {
            "seed": seed.number,
            "folder": seed.folder.name,
            "stage": stage,
            "together": together,
            "was_finished": (seed.folder / "run.json").exists(),
            "process": os.getpid(),
            "job": os.environ.get("SLURM_JOB_ID"),
            "array": os.environ.get("SLURM_ARRAY_JOB_ID"),
            "gpu": os.environ.get("CUDA_VISIBLE_DEVICES"),
            "threads": os.environ.get("PJRT_NPROC"),
        }
        with Path("stages.jsonl").open("a") as file:
            file.write(json.dumps(line) + "\n")

    def _halfway(self, seed):
        faults = {lever.fault for lever in self.levers}
        print(f"seed {seed} is halfway")
        if "raise" in faults and seed == 1:
            raise RuntimeError("the walker fell")
        if "crash" in faults:
            os.kill(os.getpid(), signal.SIGKILL)
        if "abort" in faults:
            os.abort()
        if "child" in faults:
            wait = f"echo $$ >$$; mv $$ child; while [ -e hold-{seed} ]; do sleep 0.1; done"
            subprocess.run(["sh", "-c", wait], check=True)
        while Path(f"hold-{seed}").exists():
            time.sleep(0.02)


class Sprinter(Walker):
    def estimate(self, setting, platform):
        return Estimate(seconds=25.0, memory=0)


def jobs_for(runner, seeds, arm=None, diagnosis=None, profile="laptop", task="north", **setting):
    arm, setting = arm or Walker(), Setting(profile, task, **setting)
    identity = {
        "arm": arm_label(arm),
        "code": Sources().digest_of(code_of(arm)),
        "profile": profile,
        "task": task,
        "configuration": arm.configuration(setting),
        "platform": runner.platform(arm).facts,
    }
    diagnosis = diagnosis and Diagnosis(diagnosis, _measure)
    slots = {it: runner.store.slot(digest([identity, it]), identity | {"seed": it}) for it in seeds}
    return [Job(arm, setting, seed, slot, diagnosis) for seed, slot in slots.items()]


def _measure(arm, setting, folder):
    return arm.diagnose(setting, folder, ())


def train(runner, *arguments, **options):
    jobs = jobs_for(runner, *arguments, **options)
    runner.wait(runner.submit(jobs))
    return jobs


def walk(seed):
    """The curve of an undisturbed plain run."""
    path = []
    for _ in range(STAGES):
        path.append((path[-1] if path else 100) + random.Random(f"{seed} {path}").random())
    return [[level] * 2 for level in path[1::2]]


def stages(**wanted):
    """Those begun so far, in order."""
    path = Path("stages.jsonl")
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    found = map(json.loads, lines)
    return [SimpleNamespace(**it) for it in found if wanted.items() <= it.items()]


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def has_ended(process):
    import psutil

    try:
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def walking_gate(campaign, levers="Knob(gain=50)", **options):
    campaign.write("walker.py", Path(__file__).read_text())
    arms = {"baseline": "Walker()", "candidate": f"Walker({levers})"}
    campaign.gate("walk", head="from walker import Walker", **arms, **options)


def start_pytest(*arguments, output=subprocess.DEVNULL):
    command = [sys.executable, "-m", "pytest", "gates/", *arguments]
    return subprocess.Popen(command, stdout=output, text=True)
