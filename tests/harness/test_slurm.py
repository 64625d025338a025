"""Against the real one-node Slurm that `.ci/slurm start` gives."""

import json
import os
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from toy import Knob
from walker import (
    HALFWAY,
    STAGES,
    Sprinter,
    Walker,
    jobs_for,
    stages,
    start_pytest,
    train,
    until,
    walk,
    walking_gate,
)

from levergate import LevergateError
from levergate.cli import main
from levergate.slurm.runner import SlurmRunner
from levergate.slurm.settings import minutes, parse
from levergate.slurm.tickets import Ticket, report_file, write_report
from levergate.store import Store

# Never any other cluster that the machine may belong to.
needs_slurm = pytest.mark.skipif(
    "levergate-slurm" not in os.environ.get("SLURM_CONF", ""),
    reason="needs the test cluster: export SLURM_CONF=$(.ci/slurm start)",
)


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def jobs_here(states="all"):
    found = slurm("squeue", "--noheader", "--array", f"--states={states}", "--format=%i,%Z")
    return [it.partition(",")[0] for it in found if it.partition(",")[2] == str(Path.cwd())]


@pytest.fixture
def cluster(campaign):
    """Makes runners, each as a new session would."""
    store = Store(campaign.root / ".levergate")
    yield lambda *options, at_once=None: SlurmRunner(store, parse(options), at_once)
    if left := jobs_here("pending,running"):
        slurm("scancel", "--quiet", *left)  # some may have ended since


@needs_slurm
def test_an_interrupted_session_leaves_its_jobs_and_the_next_picks_them_up(
    campaign, cluster, request
):
    walking_gate(campaign, seeds=3)
    Path("hold-1").touch()
    session = start_pytest("--gate-executor=slurm", "--gate-workers=1", output=subprocess.PIPE)
    request.addfinalizer(session.kill)
    until(lambda: stages(seed=1, stage=HALFWAY))
    session.send_signal(signal.SIGINT)
    output = session.communicate()[0]
    assert "Slurm jobs go on without pytest" in output
    name = output.partition("scancel --name=")[2].split()[0]
    assert slurm("squeue", "--noheader", f"--name={name}", "--states=running")

    assert jobs_here("pending")
    folders = set(Path(".levergate/runs").iterdir())
    assert main(["store", "--free=runs", "--state=unfinished", "--yes"]) == 0
    assert set(Path(".levergate/runs").iterdir()) == folders

    (turn := Path(".levergate/slurm/lock")).unlink()
    session = start_pytest("--gate-executor=slurm")
    request.addfinalizer(session.kill)
    until(turn.exists)  # it is looking at the queue, with the jobs still in it
    Path("hold-1").unlink()
    assert session.wait() == 0
    assert campaign.verdicts() == {"walk": "win"}
    assert len(jobs_here()) == 1 + 2 + 6  # the question to a node, the pilots and the seeds
    assert len(stages()) == 8 * STAGES
    assert len({it.array for it in stages() if it.seed < 3}) == 1
    assert {it.threads for it in stages()} == {"1"}


@needs_slurm
def test_jobs_killed_from_outside_resume_from_their_checkpoints(cluster):
    blows = {
        0: lambda stage: os.kill(stage.process, signal.SIGKILL),
        1: lambda stage: slurm("scancel", stage.job),
    }
    jobs = jobs_for(runner := cluster(), blows, Walker(Knob(fault="child")))
    for seed in blows:
        Path(f"hold-{seed}").touch()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(runner.wait, runner.submit(jobs))
        try:
            for seed, blow in blows.items():
                blow(until(lambda seed=seed: stages(seed=seed, stage=HALFWAY))[0])
                until(lambda seed=seed: stages(seed=seed, stage=HALFWAY)[1:])
                Path(f"hold-{seed}").unlink()
        finally:
            for hold in Path().glob("hold-*"):
                hold.unlink()
        waiting.result()
    assert [job.slot.load().returns for job in jobs] == [walk(0), walk(1)]
    assert len(stages()) == 2 * (STAGES + 1)


@needs_slurm
def test_a_job_warned_of_preemption_is_requeued_as_the_same_job(cluster):
    (job,) = jobs_for(runner := cluster(), [0])
    Path("hold-0").touch()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(runner.wait, runner.submit([job]))
        try:
            (first,) = until(lambda: stages(stage=HALFWAY))
            slurm("scancel", "--signal=USR2", first.job)
            until(lambda: first.job in jobs_here("pending"))
        finally:
            Path("hold-0").unlink()
        # Slurm would wait two minutes. The node revoked the job's credential as it requeued, and
        # refuses any that is issued in that same second.
        slurm("scontrol", "update", f"JobId={first.job}", "StartTime=now+1")
        waiting.result()
    assert job.slot.load().returns == walk(0)
    assert [it.job for it in stages()] == [first.job] * (STAGES + 1)


@needs_slurm
def test_a_job_that_is_always_killed_is_given_up(cluster, monkeypatch):
    monkeypatch.setattr("levergate.slurm.cluster.MOST_RESUBMISSIONS", 1)
    with pytest.raises(LevergateError, match=r"(?s)Slurm ended it 2 times.*seed 0 is halfway"):
        train(cluster(), [0], Walker(Knob(fault="crash")))
    assert len(stages(stage=HALFWAY)) == 2


@needs_slurm
def test_a_run_that_fails_by_itself_is_reported_and_not_tried_again(cluster, monkeypatch):
    monkeypatch.setenv("TOY_BATCHES", "1")
    with pytest.raises(LevergateError, match=r"(?s)walker fell.*1 is halfway.*seeds 1, 2$"):
        train(cluster(), range(3), Walker(Knob(fault="raise")))
    assert [(it.seed, it.together) for it in stages(stage=HALFWAY)] == [(0, 3), (1, 3)]
    assert len(jobs_here()) == 2


@needs_slurm
def test_a_failure_cancels_the_jobs_that_only_its_experiment_was_waiting_for(cluster):
    runner = cluster(at_once=1)
    Path("hold-2").touch()  # so the others are pending however late the failure is noticed
    with pytest.raises(LevergateError, match="the walker fell"):
        train(runner, range(1, 6), Walker(Knob(fault="raise")))
    assert not jobs_here("pending")
    assert {it.seed for it in stages()} <= {1, 2}


@needs_slurm
def test_short_runs_share_a_job_but_still_train_one_by_one(cluster):
    train(cluster(), range(3), Sprinter())
    assert sorted(Counter(it.job for it in stages(stage=0, together=1)).values()) == [1, 2]


@needs_slurm
def test_the_nodes_are_asked_once_and_one_that_differs_trains_nothing(cluster, monkeypatch):
    train(cluster("time=10"), [0])
    monkeypatch.setenv("TOY_DEVICE", "slide rule")
    train(cluster("time=20"), [0])
    assert len(jobs_here()) == 2
    with pytest.raises(LevergateError, match=r"device is slide rule here, not abacus.*constraint"):
        train(cluster(), [1])
    assert not stages(seed=1)
    assert cluster().platform(Walker()).facts == {"device": "slide rule"}


@needs_slurm
def test_a_rejected_submission_gives_slurms_reason(cluster, monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "main")
    with pytest.raises(LevergateError, match=r"sbatch refused.*invalid partition specified: moon"):
        cluster("partition=moon").platform(Walker())


@needs_slurm
def test_a_damaged_ticket_stops_only_its_own_run(cluster):
    damaged, sound = jobs_for(runner := cluster(), range(2))
    damaged.slot.label()
    (damaged.slot.folder / "slurm.json").write_text(json.dumps({"format": 1, "job": 7}))
    batches = runner.submit([damaged]), runner.submit([sound])
    with pytest.raises(LevergateError, match=r"slurm.json is damaged.*Delete it"):
        runner.wait(batches[0])
    runner.wait(batches[1])


@needs_slurm
def test_quotes_and_spaces_in_a_path_or_a_setting_reach_no_shell(campaign):
    store = Store(campaign.root / 'it\'s "a" $(touch ran) #1')
    (job,) = train(SlurmRunner(store, parse(["comment=it's $(touch ran) #1"])), [0])
    assert job.slot.load().returns == walk(0)
    assert not Path("ran").exists()


@needs_slurm
@pytest.mark.parametrize("name", ["50%all", "back\\slash"])
def test_a_path_that_slurm_would_read_as_a_pattern_is_refused(campaign, name):
    with pytest.raises(LevergateError, match="Move or rename the campaign"):
        SlurmRunner(Store(campaign.root / name), parse([])).platform(Walker())
    assert not jobs_here()


@pytest.mark.parametrize("message", [("progress", "half"), ("failed", None), ("dome", True)])
def test_a_damaged_report_is_named(tmp_path, message):
    write_report(report_file(tmp_path / "array", 0), message)
    with pytest.raises(LevergateError, match=r"report-0.json is damaged.*Delete it"):
        Ticket("name", "7", "array", 0, "").report(tmp_path)


def test_a_missing_sbatch_is_a_clear_error(campaign, monkeypatch):
    monkeypatch.setenv("PATH", str(campaign.root))
    campaign.gate("good")
    result = campaign.run("--gate-executor=slurm")
    result.stdout.fnmatch_lines(["*sbatch is not on the PATH*--gate-executor=local*"])
    assert (result.ret, campaign.runs()) == (1, [])


def test_time_limits_are_read_as_sbatch_documents_them():
    forms = {"90": 90, "90:30": 91, "8:00:00": 480, "2-12": 3600, "1-0:30": 1470, "1-1:01:00": 1501}
    assert {form: minutes(form) for form in forms} == forms


@pytest.mark.parametrize(
    "option", ["time=soon", "time=0", "array=1-3", "quiet", "-p gpu", "mem=1\nrm", ""]
)
def test_a_bad_setting_is_refused(option):
    with pytest.raises(LevergateError):
        parse([option])


def test_the_last_setting_of_a_key_holds_however_it_is_spelt():
    options = ["cpus-per-task=2", "--cpus_per_task=4", "exclusive", "time=5"]
    assert parse(options) == {"cpus_per_task": "4", "exclusive": "", "time": "5"}
