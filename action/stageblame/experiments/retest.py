"""Test suspicions on fresh draws of both sides.

Cases picked because they broke are biased evidence, and a cached base may predate a change at the
provider. Fresh draws have neither fault. They start with a few of the cases that broke, which settles
most drops. One that is spread thinly does not repeat on the same cases, so the whole set comes next.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from stageblame.evidence.gate import significant_drops
from stageblame.experiments.notebook import Notebook, Pair, Unit, differences, losses
from stageblame.experiments.study import Contrast

# Each round, with the part of alpha that it spends.
_DRAWS_OF_LOSSES = {16: 0.15, 48: 0.15}
_DRAWS_OF_WHOLE_SET = {1: 0.1, 2: 0.1, 3: 0.15, 4: 0.35}


@dataclass(frozen=True)
class Retest:
    confirmed: list[Contrast]
    effects: dict[Contrast, float]
    """Each contrast's effect on the mean of its whole set."""
    took_whole_set: bool


def retest(
    book: Notebook, purpose: str, suspects: Mapping[Contrast, Sequence[Pair]], *, whole_set: bool = True
) -> Retest:
    """`suspects` gives each contrast the pairs that raised the suspicion."""
    study = book.study
    fresh: dict[Contrast, dict[Unit, Pair]] = {contrast: {} for contrast in suspects}
    confirmed: list[Contrast] = []

    def take(units: Mapping[Contrast, Sequence[Unit]], spend: float) -> list[Contrast]:
        """Returns the contrasts that are neither confirmed nor hopeless."""
        for contrast, pairs in book.compare(purpose, units).items():
            fresh[contrast].update((pair.unit, pair) for pair in pairs)
        tests = {contrast: differences(contrast.measure, fresh[contrast].values()) for contrast in suspects}
        confirmed.extend(
            found for found in significant_drops(tests, study.alpha, spend) if found not in confirmed
        )
        return [
            contrast for contrast in units if contrast not in confirmed and sum(tests[contrast].values()) < 0
        ]

    def cycle(cases: Sequence[str], count: int) -> list[Unit]:
        return [
            Unit(cases[i % len(cases)], (study.fresh(i // len(cases)),)) for i in range(count if cases else 0)
        ]

    still_open = list(suspects)
    for count, spend in _DRAWS_OF_LOSSES.items():
        still_open = take(
            {contrast: cycle(losses(suspects[contrast]), count) for contrast in still_open}, spend
        )

    took_whole_set = whole_set and not confirmed
    still_open = list(suspects) if took_whole_set else []
    everything = {
        contrast: list(dict.fromkeys(p.unit.case for p in suspects[contrast])) for contrast in suspects
    }
    for draws, spend in _DRAWS_OF_WHOLE_SET.items():
        if still_open and not confirmed:
            units = {each: cycle(everything[each], draws * len(everything[each])) for each in still_open}
            still_open = take(units, spend)

    effects = {
        contrast: _effect(
            list(fresh[contrast].values()), losses(suspects[contrast]), len(everything[contrast])
        )
        for contrast in suspects
    }
    return Retest(confirmed, effects, took_whole_set)


def _effect(fresh: Sequence[Pair], broke: Sequence[str], cases: int) -> float:
    """The cases that broke and were drawn stand for all that broke. Other cases count only if drawn."""
    by_case = defaultdict(list)
    for pair in fresh:
        by_case[pair.unit.case].append(pair.difference)
    sampled = [fmean(by_case.pop(case)) for case in broke if case in by_case]
    others = sum(fmean(drawn) for drawn in by_case.values())
    return ((fmean(sampled) * len(broke) if sampled else 0.0) + others) / max(cases, 1)
