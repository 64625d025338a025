"""Which seeds go to which worker, and what two processes do about the same seed."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from toy import Knob
from walker import HALFWAY, STAGES, Walker, jobs_for, stages, train, until, walk

from levergate import LevergateError
from levergate.arm import Effort
from levergate.local import LocalRunner
from levergate.machine import worker_variables
from levergate.store import Store


@pytest.fixture
def runner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(LocalRunner(Store(tmp_path / ".levergate"))) as runner:
        yield runner


@pytest.fixture
def gpus(monkeypatch):
    def provide(*devices):
        monkeypatch.setenv("TOY_BATCHES", "1")
        monkeypatch.setenv("TOY_GPUS", str(len(devices)))
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", ",".join(devices))

    return provide


def shares():
    """(GPU, seeds trained together) for each seed."""
    return sorted((it.gpu, it.together) for it in stages(stage=0))


def test_seeds_go_one_at_a_time_on_one_thread_where_batches_gain_nothing(runner):
    train(runner, range(3))
    assert {(it.together, it.threads) for it in stages()} == {(1, "1")}


def test_one_arms_seeds_are_shared_between_gpus_that_would_stand_idle(runner, gpus):
    gpus("3", "5")
    jobs = train(runner, range(5))
    assert runner.workers == 2
    assert shares() == [("3", 3)] * 3 + [("5", 2)] * 2
    assert [job.slot.load().returns for job in jobs] == [walk(seed) for seed in range(5)]


def test_each_gpu_takes_a_whole_arm_when_there_are_arms_enough(runner, gpus):
    gpus("3", "5")
    jobs = jobs_for(runner, range(4)) + jobs_for(runner, range(4), Walker(Knob()))
    runner.wait(runner.submit(jobs))
    assert shares() == [("3", 4)] * 4 + [("5", 4)] * 4


def test_waiting_seeds_join_across_experiments_but_never_across_settings(runner, gpus):
    gpus("0")
    settings = {}, {"steps": 50}, {"effort": Effort(learning=2.0)}, {"diagnosis": "a"}
    batches = [runner.submit(jobs_for(runner, [10, 11]))]
    batches += [runner.submit(jobs_for(runner, [n], **it)) for n, it in enumerate(settings)]
    for batch in batches:
        runner.wait(batch)
    found = {it.seed: it.together for it in stages()}
    assert found == {10: 3, 11: 3, 0: 3, 1: 1, 2: 1, 3: 1}


def test_workers_that_share_a_gpu_share_its_memory(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-a, GPU-b")
    monkeypatch.delenv("XLA_PYTHON_CLIENT_MEM_FRACTION", raising=False)
    half = {"CUDA_VISIBLE_DEVICES": "GPU-a", "XLA_PYTHON_CLIENT_MEM_FRACTION": "0.375"}
    assert worker_variables(2, 3) == [half, {"CUDA_VISIBLE_DEVICES": "GPU-b"}, half]


def test_a_fault_in_a_batch_keeps_the_seeds_before_it_and_names_the_rest(runner, gpus):
    gpus("0")
    jobs = jobs_for(runner, range(3), Walker(Knob(fault="raise")))
    with pytest.raises(LevergateError) as error:
        runner.wait(runner.submit(jobs))
    lines = str(error.value).splitlines()
    assert lines[0].endswith("RuntimeError: the walker fell")
    assert lines[2:4] == ["  seed 0 is halfway", "  seed 1 is halfway"]
    assert lines[4].endswith("on north, seeds 1, 2")
    assert [job.is_done for job in jobs] == [True, False, False]


def test_a_native_crash_is_reported_with_what_it_last_printed(runner):
    with pytest.raises(LevergateError, match=r"(?s)crashed \(SIGABRT\).*Log: .*in _halfway"):
        train(runner, [0], Walker(Knob(fault="abort")))


@pytest.mark.parametrize("batches", ["", "1"])
def test_a_seed_that_another_process_holds_is_passed_over(runner, monkeypatch, batches):
    monkeypatch.setenv("TOY_BATCHES", batches)
    Path("hold-0").touch()
    with closing(LocalRunner(runner.store, 1)) as other, ThreadPoolExecutor() as threads:
        try:
            first = threads.submit(train, runner, [0])
            until(lambda: stages(seed=0, stage=HALFWAY))
            second = threads.submit(train, other, range(3))
            until(lambda: stages(seed=2, stage=STAGES - 1))
            assert not second.done()
        finally:
            Path("hold-0").unlink()
        first.result(), second.result()
    assert len(stages()) == 3 * STAGES


def test_a_seed_is_taken_over_when_its_holder_lets_go(runner):
    held, free = jobs_for(runner, range(2))
    with ThreadPoolExecutor() as threads:
        with held.slot.claim():
            waiting = threads.submit(runner.wait, runner.submit([held, free]))
            until(lambda: free.is_done)
            assert not stages(seed=0)
        waiting.result()
    assert held.slot.load().returns == walk(0)
