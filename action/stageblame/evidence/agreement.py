"""How often the judge gives the very grade that a reference grader gave."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from stageblame.evidence.intervals import score_interval


class Ratings(NamedTuple):
    """One text's grades, by dimension."""

    reference: Mapping[str, int]
    judge: Mapping[str, int]


@dataclass(frozen=True)
class Agreement:
    texts: int
    rate: float
    interval: tuple[float, float]
    kappa: float | None
    """None when both gave one and the same grade throughout, as chance would too."""
    lean: float
    """By how many grades the judge is more generous, on average."""


def agreement(rated: Sequence[Ratings], dimensions: Sequence[str]) -> Agreement:
    """A judge that misreads a text errs on all its dimensions at once, so the interval counts texts.

    Kappa is Cohen's (1960), but with chance taken within each dimension. Pooled, it would give the
    judge credit for knowing that one dimension runs higher than another.
    """
    by_text = [matched(text, dimensions) for text in rated]
    rate, chance = fmean(by_text), fmean(_chance(rated, name) for name in dimensions)
    return Agreement(
        texts=len(rated),
        rate=rate,
        interval=score_interval(by_text),
        kappa=(rate - chance) / (1 - chance) if chance < 1 else None,
        lean=fmean(its[name] - ours[name] for ours, its in rated for name in dimensions),
    )


def matched(text: Ratings, dimensions: Iterable[str]) -> float:
    return fmean(text.reference[name] == text.judge[name] for name in dimensions)


def _chance(rated: Sequence[Ratings], dimension: str) -> float:
    ours, its = (Counter(grades[dimension] for grades in side) for side in zip(*rated, strict=True))
    return sum(ours[grade] * its[grade] for grade in ours) / len(rated) ** 2
