"""Writes under a kill, a rival and a full disk."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from walker import jobs_for, train, walk

from levergate import LevergateError, files
from levergate.local import LocalRunner
from levergate.store import Store

DIES_WRITING = """
import os, pathlib, sys
from levergate.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as file:
    file.write(b"half of something long")
    file.flush()
    os.kill(os.getpid(), 9)
"""


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_killed_write_leaves_the_old_file_and_the_next_clears_its_draft(tmp_path):
    path = tmp_path / "file"
    files.write_text(path, "old")
    assert subprocess.run([sys.executable, "-c", DIES_WRITING, path]).returncode == -signal.SIGKILL
    assert path.read_text() == "old"
    files.write_text(path, "new")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "new")


def test_rival_writers_never_mix_their_content(tmp_path):
    path = tmp_path / "file"

    def write(letter):
        files.write_text(path, letter * 100_000)
        return path.read_text()

    with ThreadPoolExecutor(4) as threads:
        found = set(threads.map(write, "abcd" * 10))
    assert found <= {letter * 100_000 for letter in "abcd"}
    assert list(tmp_path.iterdir()) == [path]


def test_content_reaches_the_disk_before_its_name_does(tmp_path, monkeypatch):
    path, synced = tmp_path / "file", []
    monkeypatch.setattr(os, "fsync", lambda it: synced.append((os.fstat(it).st_ino, path.exists())))
    files.write_text(path, "text")
    assert synced == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_a_full_disk_is_a_short_error_and_costs_only_the_run_in_hand(
    small_disk, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with closing(LocalRunner(Store(small_disk), 1)) as runner:
        (before,) = train(runner, [0])
        (after,) = jobs_for(runner, [1])
        ballast = small_disk / "ballast"
        with suppress(OSError):
            ballast.write_bytes(bytes(2**20))
        # A page more each time, so that each of the run's writes in turn finds the disk full.
        messages = []
        while not after.is_done:
            try:
                runner.wait(runner.submit([after]))
            except LevergateError as error:
                messages.append(str(error))
                os.truncate(ballast, ballast.stat().st_size - os.statvfs(small_disk).f_bsize)
    assert len(messages) >= 3
    for message in messages:
        assert "No space left on device. Free some space" in message.splitlines()[0]
        assert "Traceback" not in message
    assert [job.slot.load().returns for job in (before, after)] == [walk(0), walk(1)]
    assert not list(small_disk.rglob("*.tmp"))
