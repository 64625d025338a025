"""What the reader decided or left out, gathered so that 100 files do not make 100 notes."""

from collections.abc import Iterable


def listing(items: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut off where they would drown it."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def quoted(value: object) -> str:
    """A piece of a user's file, short and with no control characters."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


class Notes:
    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}
        self._counts: dict[str, dict[str, int]] = {}

    def add(self, fact: str, place: str | None = None) -> None:
        """Record a fact once, with every place where it holds."""
        places = self._places.setdefault(fact, {})
        if place is not None:
            places[place] = None

    def count(self, what: str, number: int, first: str) -> None:
        """Record things that were left out as a total, with the place of the first."""
        # Keyed by place, because both arms may read the same file.
        self._counts.setdefault(what, {})[first] = number

    def lines(self) -> list[str]:
        facts = [
            f"{fact}: {'; '.join(places)}." if places else f"{fact}."
            for fact, places in self._places.items()
        ]
        return facts + [
            f"{what}: {sum(counts.values()):,} (first: {next(iter(counts))})."
            for what, counts in self._counts.items()
        ]
