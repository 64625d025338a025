"""How the campaign's full-scale settings carry over to any profile.

A loss keeps its weight beside the reward loss. Where its gradient on the world model is then under
1% of the agent's, on the first `laptop` pilot of its first task, the weight is multiplied by the
least power of ten that lifts it there. A null from a loss that does nothing would say nothing.
"""

ORIGINAL_REWARD_WEIGHT = 2.0
TO_OFFICIAL = 1 / 20  # the official agent's reward weight is 0.1


def period(steps: int, budget: int) -> int:
    """A warm-up, or the time between refits: as stated, but at most a tenth of the budget."""
    return min(steps, budget // 10)
