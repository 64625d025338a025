"""Whatever is killed, and whenever, nothing finished is lost and nothing is left running."""

import json
import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from walker import STAGES, has_ended, stages, start_pytest, until, walk, walking_gate


def stored():
    """The time and content of each finished run."""
    paths = Path().glob(".levergate/runs/*/run.json")
    return {path: (path.stat().st_mtime_ns, json.loads(path.read_text())) for path in paths}


def test_twenty_kills_change_no_curve_and_repeat_no_finished_run(campaign, monkeypatch):
    monkeypatch.setenv("TOY_SLEEP", "0.01")
    walking_gate(campaign, seeds=8)
    chance, finished = random.Random(0), {}
    for _ in range(20):
        monkeypatch.setenv("TOY_BATCHES", chance.choice(["", "1"]))
        goal = len(stages()) + chance.randint(1, 12)
        monkeypatch.setenv("TOY_MOST_STAGES", str(goal + 4))  # a late kill still leaves work to do
        session = psutil.Process(start_pytest(f"--gate-workers={chance.randint(1, 3)}").pid)
        until(lambda goal=goal: len(stages()) >= goal)
        time.sleep(chance.uniform(0, 0.015))
        session.suspend()  # or it might start another worker, or end by itself as they die
        workers = session.children()
        for victim in chance.choice([[session], [session, *workers], [*workers, session]]):
            with suppress(psutil.NoSuchProcess):
                victim.kill()
        assert session.wait() == -signal.SIGKILL
        until(lambda workers=workers: all(has_ended(it.pid) for it in workers))
        finished = stored() | finished
    assert 0 < len(finished) < 18

    monkeypatch.delenv("TOY_MOST_STAGES")
    assert campaign.run().ret == 0
    runs = stored()
    assert len(runs) == 18
    assert all(runs[path] == run for path, run in finished.items())
    for _, content in runs.values():
        gain = 50 * ("Knob" in content["identity"]["arm"])
        expected = [[it + gain for it in row] for row in walk(content["identity"]["seed"])]
        assert content["run"]["returns"] == expected
    assert not stages(was_finished=True)
    assert len(stages()) <= 18 * STAGES + 20 * 3  # a kill costs each worker one stage at most
    assert not list(Path(".levergate").rglob("*.tmp"))


@pytest.mark.parametrize("blow", ["interrupt", "pytest", "worker", "both"])
def test_a_trainer_that_a_worker_started_ends_with_it(campaign, blow):
    walking_gate(campaign, "Knob(fault='child')")
    hold = Path("hold-1000000")
    hold.touch()
    session = start_pytest("--gate-workers=1")
    try:
        until(Path("child").exists)
        child, worker = int(Path("child").read_text()), stages()[-1].process
        if blow == "interrupt":
            session.send_signal(signal.SIGINT)
        if blow in ("pytest", "both"):
            session.kill()
        if blow in ("worker", "both"):
            with suppress(ProcessLookupError):  # its guard may have been quicker
                os.kill(worker, signal.SIGKILL)
        until(lambda: has_ended(child) and has_ended(worker))
    finally:
        hold.unlink()
        session.kill()
        session.wait()
