"""The real agent gives the same bits through Slurm as locally, though a job is killed."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from levergate.inventory import take_stock
from levergate.scaffold import init_campaign
from levergate.slurm.tickets import Ticket
from levergate.store import FOLDER, Store

CONTROLS = [sys.executable, "-m", "pytest", "gates/test_controls.py", "--gate-profile=debug"]


def curves(campaign):
    items = take_stock(Store(campaign / FOLDER))
    return {item.slot.folder.name: item.slot.load().returns for item in items}


def kill_a_job_in_training(campaign, session):
    while session.poll() is None:
        for item in take_stock(Store(campaign / FOLDER)):
            ticket = Ticket.load(item.slot.folder)
            if ticket and item.slot.is_claimed and not item.slot.run_file.exists():
                subprocess.run(["scancel", "--signal=KILL", ticket.job], check=True)
                return ticket
        time.sleep(0.2)


@pytest.mark.skipif(
    "levergate-slurm" not in os.environ.get("SLURM_CONF", ""),
    reason="needs the test cluster: export SLURM_CONF=$(.ci/slurm start)",
)
def test_the_controls_give_the_same_curves_through_slurm_with_one_job_killed(tmp_path: Path):
    here, there = tmp_path / "local", tmp_path / "cluster"
    for campaign in (here, there):
        init_campaign(campaign)
    assert subprocess.run(CONTROLS, cwd=here).returncode == 0

    through_slurm = [*CONTROLS, "--gate-executor=slurm", "--gate-workers=2"]  # leaves others room
    with subprocess.Popen(through_slurm, cwd=there) as session:
        killed = kill_a_job_in_training(there, session)

    assert session.returncode == 0
    assert killed.report(Store(there / FOLDER).slurm)[0] != "done"
    assert len(curves(here)) >= 3 * (3 + 1)
    assert curves(there) == curves(here)
