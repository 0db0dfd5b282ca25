"""Run one trial on the real pipeline, and mark what each stage emitted."""

from collections.abc import Mapping
from functools import cache

from stageblame.changes.stage import Code
from stageblame.datasets.case import Case
from stageblame.experiments.arms import Chain
from stageblame.experiments.ending import end_of_chain
from stageblame.experiments.study import Measure, Result, Score, Step, Trial
from stageblame.experiments.yardstick import FixtureSet, Ruler
from stageblame.running.chain import Turn, run_chain, run_orchestrated
from stageblame.running.outcomes import Answer, Draw, Failure, Outcome, Unmeasured
from stageblame.running.workers.pool import Workers
from stageblame.scoring.grade import Grade
from stageblame.scoring.labels import category_of
from stageblame.scoring.scorer import Scorer
from stageblame.values import Json

_DID_NOT_RUN = {"template", "load", "crash", "timeout"}
_measure = cache(Measure)  # every result keys its scores by the same few objects


class TrialRun:
    def __init__(self, trial: Trial, case: Case, chain: Chain, fixtures: FixtureSet, scorer: Scorer) -> None:
        self._trial, self._case, self._chain, self._fixtures, self._scorer = (
            trial,
            case,
            chain,
            fixtures,
            scorer,
        )
        self._draw = Draw("integration" if trial.set is None else f"frozen {trial.set}", case.id, trial.draw)
        self._scores: dict[Measure, float] = {}
        self._steps: dict[str | None, Step] = {}

    async def result(self, workers: Workers) -> Result:
        try:
            if (stage := self._trial.set) is not None:
                await self._mark(stage, Turn(self._case.input, await self._call(stage, self._case.input)))
            elif self._chain.orchestrator:
                await self._mark_chain(*await self._orchestrate(self._chain.orchestrator, workers))
            else:
                await self._mark_chain(await self._run_chain(), None)
        except Unmeasured as error:
            return Result({}, unscored=error.with_traceback(None))
        return Result(self._scores, self._steps)

    async def _call(self, stage: str, stage_input: Json, repeat: int = 0) -> Outcome:
        draw = self._draw._replace(label=f"{self._draw.label}+{repeat}") if repeat else self._draw
        return await self._scorer.produce(self._chain.stages[stage], stage_input, draw)

    async def _run_chain(self) -> dict[str, Turn]:
        names = list(self._chain.stages)
        wanted = names[: names.index(self._trial.until) + 1] if self._trial.until in names else names
        return await run_chain(
            [self._chain.stages[name].spec for name in wanted], self._case.input, self._call
        )

    async def _orchestrate(self, code: Code, workers: Workers) -> tuple[dict[str, Turn], Outcome]:
        owner = self._fixtures.owner
        return await run_orchestrated(workers, code, self._chain.stages, owner, self._case.input, self._call)

    async def _mark_chain(self, turns: Mapping[str, Turn], returned: Outcome | None) -> None:
        until = self._trial.until
        for stage in self._chain.stages:
            if until in (None, stage):
                await self._mark(stage, turns.get(stage))
        if until is None:
            await self._mark_end(turns, returned)

    async def _mark(self, stage: str, turn: Turn | None) -> None:
        """A stage that was skipped or never reached has no conformance, and is wrong where it had work to do."""
        ruler = self._fixtures.rulers[stage]
        grade = await self._grade(stage, ruler, turn)
        if turn is None:
            return
        conforms, held = isinstance(turn.outcome, Answer), None
        self._record(stage, "conformance", conforms)
        self._record(
            stage, "runs", not (isinstance(turn.outcome, Failure) and turn.outcome.kind in _DID_NOT_RUN)
        )
        if ruler.invariants:
            if conforms:
                held = await self._scorer.hold(ruler.invariants, ruler.owner, turn.input, turn.outcome.output)
            self._record(stage, "invariants", held.value if held else 0)
        self._steps[stage] = Step(turn.input, turn.outcome, grade, held)

    async def _mark_end(self, turns: Mapping[str, Turn], returned: Outcome | None) -> None:
        end = end_of_chain(self._case.input, turns, returned, self._chain, self._fixtures)
        self._record(None, "conformance", not (end and isinstance(end.outcome, Failure)))
        grade = await self._grade(None, self._fixtures.rulers[None], end)
        if end:
            self._steps[None] = Step(end.input, end.outcome, grade)

    async def _grade(self, stage: str | None, ruler: Ruler, turn: Turn | None) -> Grade | None:
        if self._case.id not in ruler.labels:
            return None
        expect, grade = ruler.labels[self._case.id], None
        if turn and isinstance(turn.outcome, Answer):
            grade = self._grade_already_given(ruler, turn) or await self._scorer.grade(
                ruler.metric, ruler.owner, turn.input, turn.outcome.output, expect, self._draw
            )
        self._record(stage, "correctness", grade.value if grade else 0)
        is_a_stage_again = stage is None and not self._fixtures.has_own_result
        if not is_a_stage_again and (category := category_of(ruler.metric, expect)) is not None:
            self._record(stage, "correctness", grade.value if grade else 0, category)
        return grade

    def _grade_already_given(self, ruler: Ruler, turn: Turn) -> Grade | None:
        """The chain's result is usually the last stage's output, under the same ruler."""
        rulers = self._fixtures.rulers
        return next(
            (
                s.grade
                for name, s in self._steps.items()
                if rulers[name] is ruler and s.outcome is turn.outcome
            ),
            None,
        )

    def _record(self, stage: str | None, score: Score, value: float, category: str | None = None) -> None:
        self._scores[_measure(self._trial.set, stage, score, category)] = float(value)
