"""One stage's scores on one set."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from stageblame.evidence.intervals import difference_interval, score_interval
from stageblame.evidence.signflip import drop_p
from stageblame.experiments.first_look import Look
from stageblame.experiments.notebook import Pair, differences, means
from stageblame.experiments.study import Measure, Result, SetName
from stageblame.report.model import Category, Comparison, Confusion, Movement, Scores, Sides
from stageblame.scoring.grade import Grade

_MOST_CONFUSIONS = 12


@dataclass(frozen=True)
class Scoreboard:
    name: SetName
    look: Look
    pairs: Mapping[Measure, Sequence[Pair]]
    floors: Mapping[str | None, float]
    worse: Collection[Measure]

    def comparison(self, measure: Measure) -> Comparison | None:
        if pairs := self.pairs.get(measure):
            base, head = means(pairs)
            interval = difference_interval([pair.difference for pair in pairs])
            movement: Movement = (
                "worse" if measure in self.worse else "better" if interval[0] > 0 else "unclear"
            )
            p = drop_p(differences(measure, pairs))
            return Comparison(
                n=len(pairs),
                base=base,
                head=head,
                delta=head - base,
                interval=interval,
                p=p,
                movement=movement,
            )
        if alone := self._at_head(measure):
            return Comparison(n=len(alone), head=fmean(alone), interval=score_interval(alone))
        return None

    def scores(self, stage: str | None) -> Scores | None:
        conformance = self.comparison(Measure(self.name, stage, "conformance"))
        correctness = self.comparison(Measure(self.name, stage, "correctness"))
        if conformance is None and correctness is None:
            return None
        return Scores(
            conformance=conformance or Comparison(n=0),
            correctness=correctness,
            invariants=self.comparison(Measure(self.name, stage, "invariants")),
            parts=self._parts(stage),
            categories=self._categories(stage),
            confusions=self._confusions(stage),
            judged=any(grade.judge for grade in grades(self.look.head.values(), stage)),
        )

    def _at_head(self, measure: Measure) -> list[float]:
        return [result.scores[measure] for result in self.look.head.values() if measure in result.scores]

    def _parts(self, stage: str | None) -> dict[str, Sides]:
        base, head = (_mean_parts(grades(side.values(), stage)) for side in (self.look.base, self.look.head))
        return {part: Sides(base=base.get(part), head=head.get(part)) for part in base | head}

    def _categories(self, stage: str | None) -> list[Category]:
        at_head = defaultdict(list)
        for result in self.look.head.values():
            if measure := category_measure(result, stage):
                at_head[measure].append(result.scores[measure])
        categories = []
        for measure, scores in sorted(at_head.items(), key=lambda item: str(item[0].category)):
            base, head = means(pairs) if (pairs := self.pairs.get(measure)) else (None, fmean(scores))
            floor = self.floors.get(stage)
            categories.append(
                Category(name=str(measure.category), n=len(scores), base=base, head=head, floor=floor)
            )
        return categories

    def _confusions(self, stage: str | None) -> list[Confusion]:
        """Those that grew the most come first."""
        base, head = (confusions(side.values(), stage) for side in (self.look.base, self.look.head))
        ranked = sorted(base | head, key=lambda mix: (base[mix] - head[mix], -head[mix], mix))
        return [
            Confusion(expected=expected, got=got, base=base[expected, got], head=head[expected, got])
            for expected, got in ranked[:_MOST_CONFUSIONS]
        ]


def grades(results: Iterable[Result], stage: str | None) -> list[Grade]:
    return [step.grade for result in results if (step := result.steps.get(stage)) and step.grade]


def category_measure(result: Result, stage: str | None) -> Measure | None:
    return next((each for each in result.scores if each.category is not None and each.stage == stage), None)


def confusions(results: Iterable[Result], stage: str | None) -> Counter[tuple[str, str]]:
    return Counter(
        (str(measure.category), step.grade.got)
        for result in results
        if (step := result.steps.get(stage))
        and step.grade
        and step.grade.got is not None
        and (measure := category_measure(result, stage))
        and step.grade.got != measure.category
    )


def _mean_parts(graded: Iterable[Grade]) -> dict[str, float]:
    parts = defaultdict(list)
    for grade in graded:
        for part, value in (grade.parts or {}).items():
            parts[part].append(value)
    return {part: fmean(values) for part, values in parts.items()}
