"""Every result of a run so far, read as paired scores."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from stageblame.evidence.levels import TOLERATED_UNSCORED
from stageblame.evidence.signflip import Differences
from stageblame.experiments.study import BASE, Arm, Contrast, Lab, Measure, Result, SetName, Study, Trial
from stageblame.running.outcomes import CapReached


class Undecided(Exception):
    """The cap on calls, or an outage, left a question open."""


class BaseGone(Undecided):
    """Head still answers, but a model that only the base uses no longer does."""


class Unit(NamedTuple):
    """One independent piece of evidence: a case, averaged over some of its draws."""

    case: str
    draws: tuple[str, ...]


class Pair(NamedTuple):
    unit: Unit
    before: float
    after: float

    @property
    def difference(self) -> float:
        return self.after - self.before


def differences(measure: Measure, pairs: Iterable[Pair]) -> Differences:
    return {(measure.set, unit.case, unit.draws[0]): after - before for unit, before, after in pairs}


def losses(pairs: Iterable[Pair]) -> list[str]:
    """The cases that got worse, worst first."""
    worse = sorted((pair for pair in pairs if pair.difference < 0), key=lambda pair: pair.difference)
    return list(dict.fromkeys(pair.unit.case for pair in worse))


def gains(pairs: Iterable[Pair]) -> list[str]:
    """The cases that got better, best first."""
    return losses(Pair(unit, after, before) for unit, before, after in pairs)


def means(pairs: Sequence[Pair]) -> tuple[float, float]:
    return fmean([pair.before for pair in pairs]), fmean([pair.after for pair in pairs])


class Notebook:
    def __init__(self, study: Study, lab: Lab) -> None:
        self.study = study
        self.lab = lab
        self._sheets: defaultdict[tuple[SetName, Arm, str, str | None], dict[str, Result]] = defaultdict(dict)

    def results(self, set_name: SetName, arm: Arm, draw: str) -> Mapping[str, Result]:
        """The trials that ran to the end, by case."""
        return self._sheets[set_name, arm, draw, None]

    def run(self, purpose: str, trials: Iterable[Trial]) -> dict[Trial, Result]:
        """Run and record those of the trials that are new."""
        wanted = dict.fromkeys(trials)
        new = [
            trial
            for trial in wanted
            if self._find(*trial) is None
            and (trial.until is None or trial._replace(until=None) not in wanted)
        ]
        try:
            results = self.lab.run(purpose, new) if new else []
        except CapReached:
            raise Undecided(f"{purpose}: the cap on calls was reached") from None
        done = dict(zip(new, results, strict=True))
        for trial, result in done.items():
            self._sheets[trial.set, trial.arm, trial.draw, trial.until][trial.case] = result
        return done

    def draw_afresh(self, set_name: SetName, *arms: Arm) -> None:
        draw = self.study.fresh(0)
        trials = (Trial(set_name, case.id, arm, draw) for case in self.study.sets[set_name] for arm in arms)
        self.run("drawing a whole set afresh", trials)

    def measure(self, purpose: str, wanted: Iterable[tuple[Measure, Arm, Unit]]) -> None:
        """Follow up the first look. Lost results would read as "no drop", so too many leave it undecided."""
        results = self.run(
            purpose,
            (
                Trial(measure.set, unit.case, arm, draw, _until(measure))
                for measure, arm, unit in wanted
                for draw in unit.draws
            ),
        )
        lost = {trial: result.unscored for trial, result in results.items() if result.unscored}
        if len(lost) > TOLERATED_UNSCORED * len(results):
            cause = next(iter(lost.values())).reason
            only_base = all(error.lasting and trial.arm == BASE for trial, error in lost.items())
            stop = BaseGone if only_base else Undecided
            raise stop(f"{purpose}: {len(lost)} of {len(results)} runs went unscored ({cause})")

    def compare(self, purpose: str, units: Mapping[Contrast, Sequence[Unit]]) -> dict[Contrast, list[Pair]]:
        self.measure(
            purpose,
            (
                (contrast.measure, arm, unit)
                for contrast, wanted in units.items()
                for unit in wanted
                for arm in (contrast.before, contrast.after)
            ),
        )
        return {contrast: self._pairs(contrast, wanted) for contrast, wanted in units.items()}

    def score(self, measure: Measure, arm: Arm, unit: Unit) -> float | None:
        scores = [
            result.scores[measure]
            for draw in unit.draws
            if (result := self._find(measure.set, unit.case, arm, draw, _until(measure)))
            and measure in result.scores
        ]
        return sum(scores) / len(scores) if scores else None

    def _pairs(self, contrast: Contrast, units: Iterable[Unit]) -> list[Pair]:
        return [
            Pair(unit, before, after)
            for unit in units
            if (before := self.score(contrast.measure, contrast.before, unit)) is not None
            and (after := self.score(contrast.measure, contrast.after, unit)) is not None
        ]

    def _find(self, set_name: SetName, case: str, arm: Arm, draw: str, until: str | None) -> Result | None:
        whole = self._sheets[set_name, arm, draw, None].get(case)
        return whole or self._sheets[set_name, arm, draw, until].get(case)


def _until(measure: Measure) -> str | None:
    return measure.stage if measure.set is None else None
