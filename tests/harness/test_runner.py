import signal
from collections import Counter
from pathlib import Path

from walker import HALFWAY, stages, start_pytest, until, walking_gate

from levergate.plugin.progress import Estimate


def test_levers_share_their_baseline_and_nothing_is_trained_twice(campaign):
    campaign.standard_gates()
    campaign.lever("one")
    campaign.lever("two")
    campaign.run()
    campaign.run()
    runs = [run[:3] for run in campaign.runs()]
    assert len(runs) == len(set(runs)) == 3 * (5 + 1)


def test_a_run_is_stale_when_its_code_or_device_changes_but_not_its_comments(campaign, monkeypatch):
    def retrained():
        (campaign.root / "runs.txt").unlink(missing_ok=True)
        assert campaign.run().ret == 0
        return {run[0] for run in campaign.runs()}

    campaign.standard_gates()
    campaign.write("levers/_shared.py", "SIZE = 1")
    campaign.lever("one", extra="from levers._shared import SIZE")
    assert retrained() == {"plain", "One"}
    campaign.write("levers/_shared.py", '"""Sizes."""\n\nSIZE = (1)  # small')
    assert retrained() == set()
    campaign.write("levers/_shared.py", "SIZE = 2")
    assert retrained() == {"One"}
    monkeypatch.setenv("TOY_DEVICE", "slide rule")
    assert retrained() == {"plain", "One"}


def test_runs_are_spread_over_workers_that_stay_alive(campaign, request):
    walking_gate(campaign)
    # A worker is added only when the runs take longer than starting one does.
    holds = [Path(f"hold-{seed}") for seed in range(5)]
    for hold in holds:
        hold.touch()
    session = start_pytest("--gate-workers=3")
    request.addfinalizer(session.kill)
    until(lambda: sum(it.seed < 5 for it in stages(stage=HALFWAY)) == 3)
    for hold in holds:
        hold.unlink()
    assert session.wait(timeout=120) == 0
    assert len({it.process for it in stages()}) == 3


def test_each_visible_gpu_gets_one_worker(campaign, monkeypatch):
    for name, value in {"TOY_GPUS": "2", "CUDA_VISIBLE_DEVICES": "3,5", "TOY_SLEEP": "0.1"}.items():
        monkeypatch.setenv(name, value)
    campaign.gate("good")
    campaign.run()
    assert sorted(gpu for _, gpu in {run[3:] for run in campaign.runs()}) == ["3", "5"]


def test_two_sessions_at_once_never_train_one_seed_twice(campaign, monkeypatch):
    monkeypatch.setenv("TOY_SLEEP", "0.2")
    campaign.gate("good")
    sessions = [start_pytest(), start_pytest()]
    assert [session.wait(timeout=120) for session in sessions] == [0, 0]
    assert len(campaign.runs()) == 12


def test_an_interrupt_stops_the_workers_and_keeps_what_is_done(campaign, request):
    campaign.gate("slow", "Knob(gain=50, fault='hang')")
    session = start_pytest()
    request.addfinalizer(session.kill)
    until(lambda: ("Knob", "north", "1") in campaign.seeds_spent())
    session.send_signal(signal.SIGINT)
    assert session.wait(timeout=120) == 2
    assert not any(Path("/proc", run[3]).exists() for run in campaign.runs())
    assert len(list(campaign.root.glob(".levergate/runs/*/run.json"))) >= 2
    assert campaign.verdicts() == {"slow": "incomplete"}


def test_an_arm_that_exits_is_an_error_even_if_a_thread_of_its_own_lives_on(campaign):
    head = """
import sys, threading, time
class Quitter(Toy):
    def _train(self, *_):
        threading.Thread(target=time.sleep, args=[600]).start()
        sys.exit("no such device")
"""
    campaign.gate("quits", head=head, baseline="Quitter()", candidate="Quitter(Knob())")
    result = campaign.pytester.runpytest_subprocess("gates/", "--gate-workers=1", timeout=120)
    result.stdout.fnmatch_lines(["*SystemExit: no such device*"])


def test_the_time_left_leaves_out_the_wait_for_the_first_progress():
    estimate = Estimate()
    assert estimate.text(0, 10, now=0) == "0/10 runs, starting"
    estimate.text(0.5, 10, now=100)
    assert estimate.text(2.5, 10, now=120) == "2/10 runs, 0:01:15 left"


def test_only_a_gate_files_tests_and_experiments_are_left_out_of_a_runs_identity(campaign):
    campaign.write(
        "levers/test_time.py", "from toy import Knob\nclass Adapt(Knob): pass\ndef test_time(): 1"
    )
    campaign.gate("adapt", "Adapt(50)", head="from levers.test_time import Adapt")
    campaign.gate("local", "Local(50)", head="class Local(Knob): pass")
    campaign.run()
    (campaign.root / "runs.txt").unlink()
    campaign.edit("levers/test_time.py", "(): 1", "(): return 2")
    campaign.gate("local", "Local(50)", head="class Local(Knob): pass", seeds=4)
    campaign.edit("gates/test_local.py", "0.10", "0.20")
    campaign.run()
    assert {run[0] for run in campaign.runs()} == {"Adapt"}


def test_a_worker_is_replaced_before_it_holds_many_programs(campaign):
    head = "import levergate.local; levergate.local.most_programs = lambda workers: 6"
    campaign.gate("wide", tasks="TASKS", head=head)  # on any machine's memory
    campaign.run("--gate-workers=1", "-m", "mechanism")
    assert sorted(Counter(run[3] for run in campaign.runs()).values()) == [2, 6]
