"""Ledger rows arranged as the page shows them: in groups, by task and by seed."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from levergate.report import labels
from levergate.report.effects import gains, relative_effect
from levergate.report.figures.axes import Axis
from levergate.report.figures.forest import shared_axis
from levergate.report.labels import ARMS, Record


@dataclass(frozen=True)
class Seed:
    """One run's score by measure."""

    arm: str
    name: str
    diverged: bool
    scores: Mapping[str, float]


@dataclass(frozen=True)
class Task:
    """One task's results by measure, curves by arm, and seeds."""

    name: str
    results: Mapping[str, Record]
    curves: Mapping[str, Sequence[Record]]
    seeds: Sequence[Seed]

    @property
    def diverged(self) -> list[str]:
        return [f"{seed.arm} seed {seed.name}" for seed in self.seeds if seed.diverged]


class Entry:
    """A row, and what the page derives from it."""

    def __init__(self, row: Record, anchor: str) -> None:
        self.row = row
        self.anchor = anchor
        self.caveats = labels.caveats(row)
        self.is_debug = labels.DEBUG in self.caveats
        self.gates = labels.gates_outcome(row)
        self.harmed = labels.harmed_tasks(row)
        self.comparisons: dict[str, Record] = {
            measure: row[measure] for measure in labels.MEASURES if row.get(measure)
        }
        self.gains = gains(row)
        self.warnings = labels.warnings(row)
        self.summaries: dict[str, Record] = {
            measure: comparison["summary"]
            for measure, comparison in self.comparisons.items()
            if comparison.get("summary")
        }
        self.tasks = list(self._tasks())
        by_measure = {
            measure: labels.comparison_notes(comparison)
            for measure, comparison in self.comparisons.items()
        }
        self.notes = list(
            dict.fromkeys([*(row.get("notes") or ()), *labels.merge_notes(by_measure)])
        )

    @property
    def standing(self) -> str:
        """The CSS class that mutes results which must not be read as findings."""
        if self.is_debug:
            return "debug"
        return "unfinished" if self.row["verdict"] in labels.UNJUDGED else "judged"

    @property
    def rank(self) -> int:
        """Its verdict's place, from the best."""
        return [*labels.CRITERION, *labels.VERDICTS].index(self.row["verdict"])

    @property
    def margin(self) -> str:
        """One, or those of peak and final where they differ."""
        return " and ".join(dict.fromkeys(gain.margin_text for gain in self.gains.values()))

    @property
    def keywords(self) -> str:
        """What the filter searches."""
        row, criterion = self.row, self.row.get("criterion") or {}
        words = [row.get(it) for it in ("name", "verdict", "profile", "hypothesis")]
        words += [criterion.get(it) for it in ("verdict", "prediction", "outcome")]
        tasks = dict.fromkeys([*(task.name for task in self.tasks), *(row.get("pilot") or ())])
        return " ".join(filter(None, [*words, *self.warnings, *tasks]))

    @property
    def is_ragged(self) -> bool:
        """Whether some arm or task has more seeds than the row's count."""
        return any(len(task.seeds) > len(ARMS) * self.row["seeds"] for task in self.tasks)

    def task_axis(self) -> Axis:
        """The axis that all of this row's intervals share."""
        return shared_axis(
            relative_effect(result)
            for comparison in self.comparisons.values()
            for result in (*comparison["tasks"].values(), comparison["overall"])
        )

    def _tasks(self) -> Iterator[Task]:
        curves: Record = self.row.get("curves") or {}
        judged = (task for comparison in self.comparisons.values() for task in comparison["tasks"])
        for name in dict.fromkeys([*judged, *curves]):
            results = {
                measure: comparison["tasks"][name]
                for measure, comparison in self.comparisons.items()
                if name in comparison["tasks"]
            }
            arms = curves.get(name, {})
            seeds = [seed for arm in ARMS for seed in _seeds(arm, results, arms.get(arm, ()))]
            yield Task(name, results, arms, seeds)


@dataclass(frozen=True)
class Group:
    """One table of the ledger. Each has its own axis: a control's gain can dwarf any lever's."""

    anchor: str
    title: str
    remark: str
    entries: Sequence[Entry]

    def names_profiles(self) -> bool:
        return len({entry.row["profile"] for entry in self.entries}) > 1

    @cached_property
    def margin(self) -> str:
        """The one that every entry was judged at, if there is one."""
        margins = {entry.margin for entry in self.entries if entry.gains}
        return margins.pop() if len(margins) == 1 else ""

    def axis(self) -> Axis:
        return shared_axis(gain for entry in self.entries for gain in entry.gains.values())


def arrange(rows: Sequence[Record]) -> list[Group]:
    """The groups that have rows, each with its wins first, and then its largest final gains."""
    entries = sorted(map(Entry, rows, _anchors(rows)), key=_place)
    studies = [entry for entry in entries if entry.row.get("study")]
    entries = [entry for entry in entries if not entry.row.get("study")]
    controls = [entry for entry in entries if entry.row.get("control")]
    debug = [entry for entry in entries if entry.is_debug and not entry.row.get("control")]
    levers = [entry for entry in entries if labels.is_finding(entry.row)]
    groups = [
        Group("levers", "Levers", "", levers),
        Group("studies", "The redundancy criterion", labels.STUDY, studies),
        Group("debug", "Debug runs", labels.DEBUG.meaning, debug),
        Group("controls", "Controls", labels.CONTROL, controls),
    ]
    return [group for group in groups if group.entries]


def quantities_in(tasks: Record) -> list[str]:
    """The names in {task: {arm: {name: value}}}."""
    each_arm = (values for arms in tasks.values() for values in arms.values())
    return list(dict.fromkeys(name for values in each_arm for name in values))


def _place(entry: Entry) -> tuple[int, float]:
    final = entry.gains.get("final")
    return entry.rank, -final.difference if final and final.relative else 0


def _seeds(arm: str, results: Mapping[str, Record], curves: Sequence[Record]) -> Iterator[Seed]:
    """Scores and curves are in the same order; without curves, a seed is known by its place."""
    floored = {seed for result in results.values() for seed in result["diverged"][arm]}
    by_seed = zip(*(result["scores"][arm] for result in results.values()), strict=True)
    for index, scores in enumerate(by_seed):
        name = str(curves[index]["seed"] if curves else index)
        yield Seed(arm, name, name in floored, dict(zip(results, scores, strict=True)))


def _anchors(rows: Sequence[Record]) -> Iterator[str]:
    """Fragments made from names, so that a link to a lever outlasts changes to the other rows."""
    seen: Counter[str] = Counter()
    for row in rows:
        anchor = re.sub(r"\W+", "-", f"{row['name']}-{row['profile']}", flags=re.ASCII)
        seen[anchor] += 1
        yield anchor if seen[anchor] == 1 else f"{anchor}.{seen[anchor]}"
