"""A task and a seed for every run, from the pattern, the file's columns or its path."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from levergate.errors import LevergateError
from levergate.logs import columns
from levergate.logs.filters import label
from levergate.logs.naming import read_names
from levergate.logs.notes import Notes, listing
from levergate.logs.run import Run
from levergate.logs.selection import Log

_SUMMARY = re.compile(
    r"((overall|grand|all)_)?(mean|average|avg|median|iqm|total|overall|std|stdev|std_dev|sd|sem"
    r"|stderr|standard_deviation|variance|min|max)"
)


def identify(read: list[tuple[Log, list[Run]]], notes: Notes) -> dict[str, list[Run]]:
    """Runs by task. The task is "" where nothing names one."""
    named: list[tuple[Run, tuple[str, ...]]] = []
    unnumbered: dict[Path, str] = {}
    for log, runs in read:
        tasks, seeds = {run.task for run in runs}, {run.seed for run in runs}
        for run in runs:
            if run.listed and log.seed:
                raise LevergateError(
                    f"{run.place(0)}: its path names one seed, but it has several scores and no "
                    "step column. Add one, or pick it with --step-column NAME."
                )
            task = run.task if len(tasks) > 1 else log.found.task or run.task
            seed, group = run.seed, log.naming.group
            if log.found.seed and len(seeds) == 1:
                seed = label(log.found.seed)
            elif not seed:
                seed = log.naming.run or "0"
                if not (log.seed or log.naming.numbered):
                    unnumbered[run.path] = seed
            elif not log.seed:
                # The file names its seeds, so its whole path is free to name the task.
                group = tuple(filter(None, [log.naming.run]))
                if not seed.isdigit():
                    group += read_names([seed]).group
            if task or log.found.seed or run.listed:
                group = ()
            named.append((replace(run, task=task, seed=seed), group))
    seeded = {run.path for log, runs in read for run in runs if log.seed or run.seed}
    named = _without_summaries(named, notes)
    inferred = _tasks_from_paths(named)
    if inferred:
        notes.add(f"Tasks were told apart by their names: {listing(inferred.values())}")
    elif len(set(unnumbered.values())) > 1:
        names = list(dict.fromkeys(unnumbered.values()))
        notes.add(f"Each of these was taken as one seed: {listing(names)}")
    elif len(groups := {group for run, group in named if not run.task}) > 1:
        names = sorted("/".join(group) for group in groups if group)
        notes.add(f"Runs under different names were taken as seeds of one task: {listing(names)}")
    by_task: dict[str, list[Run]] = defaultdict(list)
    for run, group in named:
        by_task[inferred.get(group, run.task)].append(run)
    for runs in by_task.values():
        _check_one_list(runs)
        _check_strays(runs, unnumbered, seeded, notes)
    return by_task


def _without_summaries(
    named: list[tuple[Run, tuple[str, ...]]], notes: Notes
) -> list[tuple[Run, tuple[str, ...]]]:
    """A `mean` or `std` beside the runs is computed from them, and is no seed or task."""

    def is_summary(run: Run) -> bool:
        return any(_SUMMARY.fullmatch(columns.key(name)) for name in (run.task, run.seed))

    kept = [(run, group) for run, group in named if not is_summary(run)]
    if not kept:
        return named
    for run, _ in named:
        if is_summary(run):
            notes.add("Summaries of other runs, such as a mean, not read", run.place(0))
    return kept


def _tasks_from_paths(named: list[tuple[Run, tuple[str, ...]]]) -> dict[tuple[str, ...], str]:
    """Folders or files that each hold seeds are tasks. Pooling them would compare task mixes."""
    seeds: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for run, group in named:
        seeds[group].add(run.seed)
    if len(seeds) < 2 or all(len(each) == 1 for each in seeds.values()):
        return {}
    common = set.intersection(*map(set, seeds))
    names = {group: "/".join(part for part in group if part not in common) for group in seeds}
    return names if all(names.values()) else {}


def _check_strays(
    runs: list[Run], unnumbered: dict[Path, str], seeded: set[Path], notes: Notes
) -> None:
    """`summary.csv` beside `seed_1.csv` is no run, though `exp` beside `exp_2` may be."""
    strays = [run.path for run in runs if run.path in unnumbered]
    if strays and (other := next((run.path for run in runs if run.path in seeded), None)):
        raise LevergateError(
            f"{strays[0]} names no seed, but {other} does. If it is a run, put its seed in its "
            "name; if not, leave it out with a pattern such as seed_{seed}.csv."
        )
    if len(strays) == 1 < len({run.path for run in runs}):
        notes.add("Taken as a seed, though not numbered like the other runs", str(strays[0]))


def _check_one_list(runs: list[Run]) -> None:
    listed = next((run for run in runs if run.listed), None)
    other = next((run for run in runs if listed and run.path != listed.path), None)
    if listed and other:
        raise LevergateError(
            f"{listed.path} is a list of scores with no steps, and {other.path} is in the same "
            "arm. If each file is a task, use a pattern with {task}; if each is a seed, add a step "
            "column."
        )
