"""Runs what the store lacks as Slurm jobs, which outlive the session that submitted them."""

import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from levergate import files
from levergate.arm import Arm, Platform
from levergate.errors import LevergateError
from levergate.jobs import Job
from levergate.machine import ONE_THREAD
from levergate.runner import Display, Runner, no_display
from levergate.slurm.cluster import Cluster
from levergate.slurm.settings import Settings
from levergate.slurm.submission import Order
from levergate.sources import digest
from levergate.store import Store
from levergate.work import OTHER_PLATFORM, AskPlatform, Assignment
from levergate.worker import packed

FORMAT = 1
_REMEDY = "Delete it, and a job will be sent to ask again."
_ONE_KIND = "Keep the jobs on one kind of node, as with --gate-slurm constraint=NAME."
_SHORT_JOB = 60  # seconds. Runs that fit in it share a job, as each job imports and traces anew.
_LEAST_PAUSE, _MOST_PAUSE = 0.25, 30.0  # seconds between questions to the controller


class SlurmRunner(Runner):
    def __init__(
        self,
        store: Store,
        settings: Settings,
        at_once: int | None = None,
        display: Display = no_display,
    ) -> None:
        super().__init__(store, display)
        self._settings = settings
        self._cluster = Cluster(store, settings, at_once)
        self._shares: dict[tuple[str, str], float] = {}
        self._last_news = time.monotonic()

    @property
    def workers(self) -> None:
        return None

    @property
    def farewell(self) -> str | None:
        """What to tell a user who leaves jobs behind."""
        if not self._cluster.live:
            return None
        return (
            f"Slurm jobs go on without pytest: {self._cluster.describe()}. "
            f"The same command picks them up.\nTo cancel them: scancel --name={self._cluster.name}"
        )

    def warm_up(self, packages: Iterable[str]) -> None:
        """A login node trains nothing."""

    def close(self) -> None:
        """The jobs go on."""

    def _platform_file(self, kind: type[Arm]) -> Path:
        """One for each choice of nodes and of installed libraries."""
        installed = sorted(it.name for place in sys.path for it in Path(place).glob("*.dist-info"))
        nodes = self._settings | {"time": ""}
        key = digest([kind.__module__, kind.__qualname__, nodes, sys.executable, installed])
        return self.store.slurm / f"platform-{key}" / "platform.json"

    def _ask_platform(self, kind: type[Arm]) -> Platform:
        path = self._platform_file(kind)
        if not path.exists():
            with self._display() as show:
                while not self._probe(kind, path):
                    show(0, 0, f"asking a node for its device: {self._cluster.describe()}")
                    self._pause()
        try:
            return Platform(**files.read_json(path, FORMAT, _REMEDY))
        except TypeError as error:
            raise files.damaged(path, error, _REMEDY) from error

    def _probe(self, kind: type[Arm], path: Path) -> bool:
        folder = path.parent
        with self._cluster.turn() as answered:
            if answered and not path.exists():
                match self._cluster.follow(folder):
                    case None:
                        work = packed(AskPlatform(kind))
                        self._submit([Order(work, ONE_THREAD, folder / "log.txt", [folder])])
                    case "done", answer:
                        files.write_json(path, FORMAT, answer)
                        self._cluster.forget(folder)
                    case "failed", error:
                        self._cluster.forget(folder)
                        raise LevergateError(error)
        return path.exists()

    def _advance(self) -> None:
        finished = self._finished
        with self._cluster.turn() as answered:
            if answered:
                self._follow()
                self._submit(self._orders())
        if self._finished > finished:
            self._last_news = time.monotonic()

    def _follow(self) -> None:
        """Leaves a share done for each job that is on the cluster."""
        before, self._shares = self._wanted_jobs(), {}
        failures: dict[tuple[str, tuple[str, str]], list[Job]] = {}
        for job in before:
            try:
                match self._cluster.follow(job.slot.folder, job.key[1]):
                    case "progress", share:
                        self._shares[job.key] = share
                    case "failed", error:
                        self._cluster.forget(job.slot.folder, job.key[1])
                        failures.setdefault((error, job.group), []).append(job)
                if not self._settle([job]):
                    self._cluster.forget(job.slot.folder, job.key[1])
            except LevergateError as damage:
                self._settle([job], str(damage))
        for (error, _), jobs in failures.items():
            if error.startswith(OTHER_PLATFORM):  # the nodes may have changed for good
                self._platform_file(type(jobs[0].arm)).unlink(missing_ok=True)
                error = error.replace("\n", f" {_ONE_KIND}\n", 1)
            self._settle(jobs, error)
        if failures:
            with suppress(LevergateError):  # a damaged ticket has been reported above
                wanted = [job.slot.folder for job in self._wanted_jobs()]
                self._cluster.withdraw([job.slot.folder for job in before], wanted)

    def _orders(self) -> list[Order]:
        groups: dict[tuple[str, str], list[Job]] = {}
        busy = {folder for folder, _ in self._shares}
        for job in self._wanted_jobs():
            if job.key[0] not in busy and not job.slot.is_claimed:
                busy.add(job.key[0])
                groups.setdefault(job.group, []).append(job)
        orders = []
        for jobs in groups.values():
            try:
                orders += [self._order(part) for part in self._split(jobs)]
            except LevergateError as error:
                self._settle(jobs, str(error))
        return orders

    def _split(self, jobs: list[Job]) -> list[list[Job]]:
        """A group's runs, by the Slurm job that will train them."""
        arm = jobs[0].arm
        if (platform := self.platform(arm)).batches:
            return [jobs]
        estimate = arm.estimate(jobs[0].setting, platform)
        size = max(1, int(_SHORT_JOB / max(estimate.seconds, 1))) if estimate else 1
        return [jobs[start : start + size] for start in range(0, len(jobs), size)]

    def _order(self, jobs: list[Job]) -> Order:
        assignment = Assignment(jobs)
        work = packed(assignment)
        for job in jobs:
            job.slot.label()
        variables = {} if self.platform(jobs[0].arm).gpus else ONE_THREAD
        folders = [job.slot.folder for job in jobs]
        return Order(work, variables, assignment.log, folders, jobs[0].key[1])

    def _submit(self, orders: list[Order]) -> None:
        if orders:
            self._cluster.submit(orders)
            self._last_news = time.monotonic()

    def _pause(self) -> None:
        quiet = time.monotonic() - self._last_news
        time.sleep(min(max(quiet / 10, _LEAST_PAUSE), _MOST_PAUSE))

    def _share_done(self, job: Job) -> float:
        return self._shares.get(job.key, 0.0)

    def _note(self) -> str:
        return f"Slurm: {self._cluster.describe()}" if self._cluster.live else ""
