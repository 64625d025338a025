"""A result's difference, interval and margin, in its own units or as a relative gain."""

from dataclasses import dataclass

from levergate.report import formats
from levergate.report.labels import GATED_MEASURES, Record


@dataclass(frozen=True)
class Effect:
    """Candidate minus baseline: in points of score, or in shares of the baseline if `relative`."""

    difference: float
    low: float | None
    high: float | None
    margin: float
    relative: bool
    verdict: str

    @property
    def difference_text(self) -> str:
        return self._write(self.difference)

    @property
    def interval_text(self) -> str:
        return formats.interval(self.low, self.high, self._write)

    @property
    def text(self) -> str:
        return f"{self.difference_text} {self.interval_text}"

    @property
    def margin_text(self) -> str:
        return (formats.percent if self.relative else formats.score)(self.margin)

    def _write(self, value: float) -> str:
        return (formats.gain if self.relative else formats.signed)(value)


def stated_effect(result: Record) -> Effect:
    """The effect in the units in which it was judged."""
    return Effect(
        result["difference"],
        result["low"],
        result["high"],
        result["margin"],
        bool(result.get("relative")),
        result["verdict"],
    )


def relative_effect(result: Record) -> Effect:
    """The effect as a relative gain, or in points where a baseline of zero leaves no such thing."""
    effect = stated_effect(result)
    scale = abs(result["baseline"])
    if effect.relative or not scale:
        return effect
    return Effect(
        effect.difference / scale,
        None if effect.low is None else effect.low / scale,
        None if effect.high is None else effect.high / scale,
        effect.margin / scale,
        True,
        effect.verdict,
    )


def gains(row: Record) -> dict[str, Effect]:
    """The overall effects that the verdict rests on, by measure."""
    return {it: relative_effect(row[it]["overall"]) for it in GATED_MEASURES if row.get(it)}
