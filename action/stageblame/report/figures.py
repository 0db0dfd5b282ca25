"""Every number in every view is formatted here. Scores arrive as fractions and leave as points."""

import math

from stageblame.report.model import Comparison, Interval, Sides
from stageblame.report.text import Text, joined, say


def points(score: float, digits: int = 1) -> Text:
    """Only a perfect score reads 100."""
    shown = _rounded(score, digits)
    if shown == 100 and not math.isclose(score, 1):
        shown -= 10**-digits
    return say(f"{shown:.{digits}f}")


def signed(delta: float, digits: int = 1) -> Text:
    shown = _rounded(delta, digits)
    sign = "+" if shown > 0 else "−" if shown < 0 else ""
    return say(f"{sign}{abs(shown):.{digits}f}")


def _rounded(fraction: float, digits: int) -> float:
    """A half goes away from zero, however the last bits of the sum behind it fell."""
    return round(fraction * 100 + math.copysign(1e-9, fraction), digits)


def size(delta: float) -> Text:
    """How far a score moved, for a sentence whose verb gives the direction."""
    return say("{} points", points(abs(delta)))


def delta_range(interval: Interval, digits: int = 1) -> Text:
    return say("{} to {}", *(signed(end, digits) for end in interval))


def digits_for(scores: Comparison | Sides) -> int:
    """Whole points where that loses nothing."""
    known = [score * 100 for score in (scores.base, scores.head) if score is not None]
    return 0 if all(math.isclose(score, round(score)) for score in known) else 1


def sides(scores: Comparison | Sides, digits: int | None = None) -> Text:
    """`96 → 87`, or the one side that was scored."""
    digits = digits_for(scores) if digits is None else digits
    if scores.base is not None and scores.head is None:
        return say("{} → none", points(scores.base, digits))
    return joined(" → ", (points(score, digits) for score in (scores.base, scores.head) if score is not None))


def spread(comparison: Comparison, digits: int | None = None) -> Text:
    """`+9; +3 to +16` for a change, and `82 to 95` for a score alone."""
    digits = digits_for(comparison) if digits is None else digits
    if comparison.interval is None:
        return Text()
    if comparison.delta is None:
        return say("{} to {}", *(points(end, digits) for end in comparison.interval))
    return say("{}; {}", signed(comparison.delta, digits), delta_range(comparison.interval, digits))


def p_value(p: float) -> Text:
    return say("<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}")


def decimal(value: float, sign: str = "-") -> Text:
    return say(f"{value:{sign}z.2f}".replace("-", "−"))


def percent(share: float) -> Text:
    return say(f"{share * 100:g}%")


def number(count: int) -> Text:
    return say(f"{count:,}")


def counted(count: int, one: str, many: str | None = None) -> Text:
    """`1 case`, `1,200 cases`."""
    return say("{} " + (one if count == 1 else many or one + "s"), number(count))


def dollars(cost: float) -> Text:
    return say("under $0.01" if cost < 0.005 else f"about ${cost:,.2f}")


def lines(start: int, end: int) -> Text:
    return say(f"line {start}" if start == end else f"lines {start}–{end}")


def revision(commit: str | None) -> Text:
    return say("{}", commit[:7]) if commit else say("working tree")
