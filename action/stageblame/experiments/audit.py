"""Whether a check can believe its judge."""

from collections.abc import Hashable, Mapping

from stageblame.evidence.gate import significant_drops, significant_rises
from stageblame.evidence.signflip import Differences, drop_p
from stageblame.experiments.calibration import MONTHLY_TEXTS, Examiner, Standing, reference_of, standing
from stageblame.experiments.first_look import Look
from stageblame.experiments.lab import Equipment
from stageblame.experiments.notebook import Undecided, differences
from stageblame.experiments.scope import Scope
from stageblame.experiments.study import Measure, SetName, Step, draw_of
from stageblame.running.outcomes import CapReached, Unmeasured
from stageblame.values import digest


class JudgeAudit:
    def __init__(self, scope: Scope, equipment: Equipment) -> None:
        self._scope, self._equipment = scope, equipment
        # As in scoring, a new stage may bring the pipeline's first judge with it.
        self.owner = scope.yardstick if scope.yardstick.config.judge else scope.head
        config = self.owner.config
        assert config.judge, "the config's checks demand a judge for a judged score"
        self.settings = config.judge
        self.examiner = Examiner(equipment, config.judge.model, config.rubric)
        self._drift_note = f"judge drifted {scope.study.versions}"

    @property
    def drifted(self) -> bool:
        """Whether the judge was seen to drift during this change, in this run or an earlier one."""
        return bool(self._equipment.cache.recall(self._drift_note))

    @property
    def turned_harsher(self) -> bool:
        return self._equipment.cache.recall(self._drift_note) == "harsher"

    def calibrate(self, *, afresh: bool) -> Standing:
        """A fresh calibration belongs to this change, as its confirmations do, so a re-run repeats it."""
        if (reference := reference_of(self.owner)) is None:
            return Standing("uncalibrated")
        draw = self._scope.study.fresh(0) if afresh else self.examiner.latest_draw
        try:
            return standing(reference, self.examiner.rate(reference.recent, draw), self.owner)
        except Undecided as problem:
            return Standing("unchecked", reference, problem=str(problem))

    def explains_a_move(self, looks: Mapping[SetName, Look]) -> bool:
        """Where a judged score moved either way, whether a sample shows that the judge did."""
        study = self._scope.study
        for name, look in looks.items():
            moves = (differences(each, look.pairs[each]) for each in study.judged & look.pairs.keys())
            if any(_either_way_p(move) <= study.alpha for move in moves):
                return self.has_drifted(name, look, MONTHLY_TEXTS)
        return False

    def has_drifted(self, name: SetName, look: Look, most: int | None = None) -> bool:
        """Grade the base's very texts again. They are picked blind to their grades, which would bias them."""
        study = self._scope.study
        measures = [measure for measure in look.pairs if measure in study.judged]
        texts = [
            (measure, case, step)
            for case in sorted(look.base, key=digest)[:most]
            for measure in measures
            if (step := look.base[case].steps.get(measure.stage)) and step.grade
        ]
        try:
            moved = self._equipment.run_each("checking the judge for drift", self._regrade, texts)
        except CapReached:
            raise Undecided("checking the judge for drift: the cap on calls was reached") from None
        tests: dict[Measure, dict[Hashable, float]] = {measure: {} for measure in measures}
        for (measure, case, _), change in zip(texts, moved, strict=True):
            tests[measure][name, case] = change
        if significant_drops(tests, study.alpha / 2):
            self._equipment.cache.note(self._drift_note, "harsher")
        elif significant_rises(tests, study.alpha / 2):
            self._equipment.cache.note(self._drift_note, "kinder")
        return self.drifted

    async def _regrade(self, text: tuple[Measure, str, Step]) -> float:
        """The change in its grade. This is the confirmation's first draw, which can then use the call."""
        measure, case, step = text
        assert step.grade
        ruler = self._scope.sets[measure.set].rulers[measure.stage]
        draw = draw_of(measure.set, case, self._scope.study.fresh(0))
        try:
            now = await self._equipment.scorer.grade(
                ruler.metric, ruler.owner, step.input, step.outcome.output, ruler.labels[case], draw
            )
        except Unmeasured:
            return 0.0
        return now.value - step.grade.value


def _either_way_p(moves: Differences) -> float:
    return min(drop_p(moves), drop_p({unit: -move for unit, move in moves.items()}))
