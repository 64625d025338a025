"""How the campaign's full-scale settings carry over to any profile."""

# The original's reward and value losses weigh 20 times as much as the official agent's.
TO_OFFICIAL = 1 / 20


def period(steps: int, budget: int) -> int:
    """A warm-up, or the time between refits: as stated, but at most a tenth of the budget."""
    return min(steps, budget // 10)
