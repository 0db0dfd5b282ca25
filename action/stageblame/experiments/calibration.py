"""Have a judge grade the texts that were graded before, and say how it stands."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Literal, TypeAlias

from stageblame.changes.pipeline import Pipeline
from stageblame.config.schema import Model
from stageblame.datasets.graded import GRADERS, GradedText, Grader
from stageblame.evidence.agreement import Agreement, Ratings, agreement
from stageblame.evidence.levels import TOLERATED_UNSCORED
from stageblame.experiments.lab import Equipment
from stageblame.experiments.notebook import Undecided
from stageblame.experiments.study import FIRST_DRAW
from stageblame.ledger import rubric_hash
from stageblame.running.outcomes import CapReached, Draw, Unmeasured
from stageblame.scoring.grade import Grade
from stageblame.scoring.judge import Judge
from stageblame.scoring.rubric import grade_of
from stageblame.values import digest

Status: TypeAlias = Literal["calibrated", "uncalibrated", "overdue", "failing", "unchecked"]

MONTHLY_TEXTS = 40
TREND_MONTHS = 12
FEWEST_TEXTS = 10
"""Fewer graded texts than this calibrate nothing."""


@dataclass(frozen=True)
class Reference:
    """The graded texts that count: those on today's rubric, from the most credible kind of grader."""

    by: Grader
    months: Mapping[str, Sequence[GradedText]]
    """Newest first."""

    @property
    def texts(self) -> list[GradedText]:
        return [text for graded in self.months.values() for text in graded]

    @property
    def recent(self) -> list[GradedText]:
        """The newest months that make up a full sample. Older texts would hide a change of style."""
        distinct: dict[str, GradedText] = {}
        for graded in self.months.values():
            if len(distinct) >= MONTHLY_TEXTS:
                break
            for text in graded:
                distinct.setdefault(digest(text.input, text.expect, text.output), text)
        return list(distinct.values())

    @property
    def is_overdue(self) -> bool:
        """A whole month has gone by with no grades. Synthetic ones were never a monthly duty."""
        last_month = f"{date.fromisoformat(f'{this_month()}-01') - timedelta(days=1):%Y-%m}"
        return self.by != "synthetic" and max(self.months) < last_month


@dataclass(frozen=True)
class Standing:
    status: Status
    reference: Reference | None = None
    agreement: Agreement | None = None
    problem: str | None = None
    """Why the judge is unchecked."""


def this_month() -> str:
    return f"{datetime.now(UTC):%Y-%m}"


def reference_of(pipeline: Pipeline) -> Reference | None:
    rubric = rubric_hash(pipeline.config.rubric)
    for grader in GRADERS:
        texts = [text for text in pipeline.graded if (text.by, text.rubric) == (grader, rubric)]
        if len(texts) >= FEWEST_TEXTS:
            months = defaultdict(list)
            for text in sorted(texts, key=lambda text: text.month, reverse=True):
                months[text.month].append(text)
            return Reference(grader, dict(list(months.items())[:TREND_MONTHS]))
    return None


def standing(reference: Reference, rated: Mapping[str, Ratings], pipeline: Pipeline) -> Standing:
    assert pipeline.config.judge
    found = agreement_on(reference.recent, rated, list(pipeline.config.rubric))
    if found.rate + 1e-9 < pipeline.config.judge.min_agreement:
        return Standing("failing", reference, found)
    return Standing("overdue" if reference.is_overdue else "calibrated", reference, found)


def agreement_on(
    texts: Sequence[GradedText], rated: Mapping[str, Ratings], dimensions: Sequence[str]
) -> Agreement:
    return agreement([rated[text.id] for text in texts if text.id in rated], dimensions)


class Examiner:
    """Sets one judge its texts. The cache knows the latest draw, so that later runs use the newest grades."""

    def __init__(self, equipment: Equipment, model: Model, rubric: Mapping[str, str]) -> None:
        self._equipment = equipment
        self._judge = Judge(equipment.runner, model, rubric)
        self._note = f"calibrated {digest(model.model_dump(), rubric)}"
        self.stamp = self._judge.stamp

    @property
    def latest_draw(self) -> str:
        return self._equipment.cache.recall(self._note) or FIRST_DRAW

    @property
    def next_draw(self) -> str:
        """It stays the same until it is completed, so an interrupted calibration resumes."""
        return digest(self.latest_draw)

    def rate(self, texts: Sequence[GradedText], draw: str) -> dict[str, Ratings]:
        """By id. Raises Undecided unless nearly all were graded, since the rest may be the hard ones."""

        async def grade(text: GradedText) -> Grade | Unmeasured:
            try:
                named = Draw("calibration", text.id, draw)
                return await self._judge.grade(text.input, text.output, text.expect, named)
            except Unmeasured as error:
                return error

        usage = self._equipment.runner.usage
        calls_before = usage.model_calls
        try:
            results = self._equipment.run_each("calibrating the judge", grade, texts)
        except CapReached:
            raise Undecided("the cap on calls was reached") from None
        lost = [result for result in results if isinstance(result, Unmeasured)]
        if len(lost) > TOLERATED_UNSCORED * len(texts):
            raise Undecided(f"{len(lost)} of {len(texts)} texts went ungraded ({lost[0].reason})")
        if usage.model_calls > calls_before or draw == self.next_draw:
            self._equipment.cache.note(self._note, draw)
        return {
            text.id: Ratings(
                text.grades, {name: round(grade_of(part)) for name, part in result.parts.items()}
            )
            for text, result in zip(texts, results, strict=True)
            if text.grades and isinstance(result, Grade) and result.parts
        }
