"""A study's way through a session: one agent's seeds, trained and then probed."""

from collections import Counter
from functools import cached_property

from levergate.evidence import Look
from levergate.experiment import Study
from levergate.probing import Result, agreed_verdict, probing
from levergate.runs import Jobs
from levergate.stats import ALPHA
from levergate.trial import Trial


class StudyTrial(Trial):
    @property
    def results(self) -> dict[str, list[Result]]:
        """By task and seed."""
        return {task: arms["agent"] for task, arms in self.evidence.probes.items()}

    @property
    def is_judged(self) -> bool:
        return bool(self.evidence.probes)

    def verdict(self) -> tuple[str, str]:
        """The criterion's, where every run gives the same."""
        results = [result for each in self.results.values() for result in each]
        counts = Counter(result["verdict"] for result in results)
        found = ", ".join(f"{count} {name}" for name, count in counts.most_common())
        if len(counts) > 1:
            return agreed_verdict(results), f"The runs disagree: {found}."
        return agreed_verdict(results), f"All {len(results)} runs agree. {results[0]['reason']}"

    def queue_pilots(self) -> None:
        """It has none."""

    def gather_pilots(self) -> None:
        self._choose_evidence()

    def lock(self) -> None:
        self.gather_pilots()
        super().lock()

    def queue_seeds(self) -> None:
        if self.trains:
            self._gathering.queue(self._jobs)

    def gather_seeds(self) -> None:
        if self.is_judged:
            return
        self.gather_pilots()
        if self.trains:
            self._gathering.add_seeds(self._jobs)
            self.evidence.looks = [Look(self.plan.looks[0], ALPHA, "last")]
            self._gathering.add_probes(self._jobs)

    @cached_property
    def _jobs(self) -> Jobs:
        study = self.declaration
        assert isinstance(study, Study)
        return self._runs.seeds(self._first_seed, self.plan.looks[0], probing(study.thresholds))
