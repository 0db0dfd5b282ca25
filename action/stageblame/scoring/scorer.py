"""Score an output with a metric or with invariants, whoever does the scoring."""

from collections.abc import Sequence

from stageblame.changes.pipeline import Pipeline
from stageblame.config.schema import Invariant, Metric
from stageblame.running.outcomes import Draw, Failure, Unmeasured
from stageblame.running.runner import Runner
from stageblame.scoring.fields import MISSING, is_number, pick, shortened, shown
from stageblame.scoring.grade import Grade
from stageblame.scoring.invariants import BUILT_IN
from stageblame.scoring.judge import Judge
from stageblame.scoring.metrics import LABEL_METRICS, label_for
from stageblame.scoring.production import Producer
from stageblame.values import Json, as_text


class Scorer(Producer):
    """Produces outputs and scores them. The judge and rubric of `yardstick` grade both sides."""

    def __init__(self, runner: Runner, yardstick: Pipeline) -> None:
        super().__init__(runner)
        self._judge = _judge_of(yardstick, runner)

    async def grade(
        self, metric: Metric, owner: Pipeline, input: Json, output: Json, expect: Json, draw: Draw
    ) -> Grade:
        """`owner` is where a user's function lives. Raises Unmeasured if that or the judge fails."""
        if metric.type in LABEL_METRICS:
            return LABEL_METRICS[metric.type](metric.field, output, expect)
        if (graded := pick(metric.field, output)) is MISSING:
            return Grade(0.0, f"{metric.field} is missing", metric.field)
        if metric.type != "rubric":
            label = label_for(metric.field, expect)
            return await self._apply(metric.type, owner, input, graded, expect if label is MISSING else label)
        # A new stage may bring the pipeline's first judge with it.
        judge = self._judge or _judge_of(owner, self._runner)
        assert judge, "the config's checks demand a judge for this metric"
        return await judge.grade(input, graded, expect, draw)

    async def hold(
        self, invariants: Sequence[Invariant], owner: Pipeline, input: Json, output: Json
    ) -> Grade:
        """1 if all hold, or else 0 with the first breach."""
        for invariant in invariants:
            grade = await self._hold(invariant, owner, input, output)
            if grade.value < 1:
                return Grade(0.0, grade.why, grade.field or invariant.field)
        return Grade(1.0)

    async def _hold(self, invariant: Invariant, owner: Pipeline, input: Json, output: Json) -> Grade:
        source, checked = pick(invariant.source, input), pick(invariant.field, output)
        if checked is MISSING:
            return Grade(0.0, f"{invariant.field} is missing")
        source = None if source is MISSING else source
        if invariant.type not in BUILT_IN:
            return await self._apply(invariant.type, owner, source, checked)
        for path, why in BUILT_IN[invariant.type](source, checked, invariant.field or ""):
            return Grade(0.0, why, path or None)
        return Grade(1.0)

    async def _apply(self, target: str, owner: Pipeline, *args: Json) -> Grade:
        result = await self._runner.apply(owner.code(target), *args)
        if isinstance(result, Failure):
            raise Unmeasured(f"{target} failed: {result.reason}", lasting=True)
        return _users_grade(target, result.output)


def _judge_of(pipeline: Pipeline, runner: Runner) -> Judge | None:
    config = pipeline.config
    return Judge(runner, config.judge.model, config.rubric) if config.judge and config.rubric else None


def _users_grade(target: str, result: Json) -> Grade:
    match result:
        case {"score": score}:
            why = result.get("why")
        case [score, str() | None as why]:
            pass
        case score:
            why = None
    if not (isinstance(score, bool) or (is_number(score) and 0 <= score <= 1)):
        problem = f"{target} returned {shown(result)}, not True, False, a score from 0 to 1 or (score, why)"
        raise Unmeasured(problem, lasting=True)
    if score == 1:
        return Grade(1.0)
    return Grade(float(score), shortened(as_text(why), 500) if why else f"{target} returned {score}")
