"""What the arms were, and how they behaved, when an attempt's seeds were run."""

from dataclasses import dataclass

Recipes = dict[str, dict[str, str]]
"""{arm: {task: a digest of the code and settings}}"""

Draw = dict[str, list[str]]
"""{arm and task: a short digest of each seed's curve}"""


def agree(one: Draw, other: Draw) -> bool:
    """On the seeds that both have."""
    shared = one.keys() & other.keys()
    return all(a == b for name in shared for a, b in zip(one[name], other[name], strict=False))


@dataclass(frozen=True)
class Signature:
    platform: dict[str, str]
    recipes: Recipes
    # Digests of a pilot run. None where it says too little to tell one trainer from another.
    fingerprints: dict[str, dict[str, str | None]]
    tested: str  # the arm that has the lever

    def behaves_as(self, other: "Signature") -> bool:
        """Whether every run of one can stand for a run of the other."""
        return self.platform == other.platform and all(
            self._is_same(arm, other, arm, task)
            for arm, tasks in self.recipes.items()
            for task in tasks
        )

    def was_seen_in(self, other: "Signature") -> bool:
        """Whether the lever's arm is, on any task, one of the other's, under whatever name."""
        return any(
            self._is_same(self.tested, other, arm, task)
            for arm in other.recipes
            for task in self.recipes[self.tested]
        )

    def _is_same(self, arm: str, other: "Signature", others: str, task: str) -> bool:
        if task not in other.recipes.get(others, ()):
            return False
        fingerprint = self.fingerprints[arm][task]
        return self.recipes[arm][task] == other.recipes[others][task] or (
            fingerprint is not None and fingerprint == other.fingerprints[others][task]
        )
