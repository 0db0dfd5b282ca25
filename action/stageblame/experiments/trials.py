"""Run one trial on the real pipeline, and mark what each stage emitted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from stageblame.datasets.case import Case
from stageblame.experiments.arms import Chain
from stageblame.experiments.ending import end_of_chain
from stageblame.experiments.study import FIRST_DRAW, Measure, Result, Score, Step, Trial, draw_of
from stageblame.experiments.yardstick import FixtureSet
from stageblame.running.chain import Turn, Turns, run_chain
from stageblame.running.orchestrated import run_orchestrated
from stageblame.running.outcomes import Answer, Failure, Outcome, Unmeasured
from stageblame.running.runner import Runner
from stageblame.scoring.fields import MISSING
from stageblame.scoring.grade import Grade
from stageblame.scoring.labels import category_of
from stageblame.scoring.repair import repaired
from stageblame.scoring.scorer import Scorer
from stageblame.values import Json, digest

_DID_NOT_RUN = {"template", "load", "crash", "timeout"}
_measure = cache(Measure)  # every result keys its scores by the same few objects


class TrialRun:
    def __init__(self, trial: Trial, case: Case, chain: Chain, fixtures: FixtureSet, scorer: Scorer) -> None:
        self._trial = trial
        self._case = case
        self._chain = chain
        self._fixtures = fixtures
        self._scorer = scorer
        self._draw = draw_of(trial.set, case.id, trial.draw)
        self._scores: dict[Measure, float] = {}
        self._steps: dict[str | None, Step] = {}

    async def result(self, runner: Runner) -> Result:
        try:
            if (stage := self._trial.set) is not None:
                await self._mark(stage, [Turn(self._case.input, await self._call(stage, self._case.input))])
            else:
                await self._mark_chain(*await self._run_chain(runner))
        except Unmeasured as error:
            return Result({}, unscored=error.with_traceback(None))
        return Result(self._scores, self._steps)

    async def _call(self, stage: str, stage_input: Json, repeat: int = 0) -> Outcome:
        arm = self._trial.arm
        label = FIRST_DRAW if stage in arm.kept else self._draw.label
        draw = self._draw._replace(label=f"{label}+{repeat}" if repeat else label)
        outcome = await self._scorer.produce(self._chain.stages[stage], stage_input, draw)
        return self._repair(stage, outcome) if stage == arm.repaired else outcome

    def _repair(self, stage: str, outcome: Outcome) -> Outcome:
        output = repaired(self._fixtures.rulers[stage].metric, outcome.output, self._case.expect[stage])
        if isinstance(outcome, Failure) or output is MISSING:
            return outcome
        envelope = outcome.envelope and outcome.envelope | {"output": output}
        return replace(outcome, output=output, envelope=envelope)

    async def _run_chain(self, runner: Runner) -> tuple[Turns, Outcome | None]:
        (stages, orchestrator, _), given = self._chain, self._case.input
        if orchestrator:
            return await run_orchestrated(
                runner, orchestrator, stages, self._fixtures.owner, given, self._call
            )
        specs = [stage.spec for stage in stages.values()]
        if (until := self._trial.until) and until in stages:
            specs = specs[: list(stages).index(until) + 1]
        return await run_chain(specs, given, self._call), None

    async def _mark_chain(self, turns: Turns, returned: Outcome | None) -> None:
        until = self._trial.until
        for stage in self._chain.stages:
            if until in (None, stage):
                await self._mark(stage, turns.get(stage, ()))
        if until is None:
            end = end_of_chain(self._case.input, turns, returned, self._chain, self._fixtures)
            await self._mark(None, [end] if end else [])

    async def _mark(self, stage: str | None, turns: Sequence[Turn]) -> None:
        """A stage that did not run has no conformance, and is wrong where something is expected of it."""
        ruler = self._fixtures.rulers[stage]
        steps = [await self._step(stage, turn) for turn in turns]
        failures = [step.outcome.kind for step in steps if isinstance(step.outcome, Failure)]
        if steps:
            self._steps[stage] = min(steps, key=_merit) if len(steps) > 1 else steps[0]
        if steps or stage is None:
            self._record(stage, "conformance", not failures)
        if steps and stage:
            self._record(stage, "runs", _DID_NOT_RUN.isdisjoint(failures))
            if ruler.invariants:
                self._record(stage, "invariants", all(s.invariants and s.invariants.value for s in steps))
        if self._case.id in ruler.labels:
            correctness = sum(sorted(step.grade.value for step in steps if step.grade)) / max(len(steps), 1)
            self._record(stage, "correctness", correctness)
            category = category_of(ruler.metric, ruler.labels[self._case.id])
            if category is not None and (stage or self._fixtures.has_own_result):
                self._record(stage, "correctness", correctness, category)

    async def _step(self, stage: str | None, turn: Turn) -> Step:
        ruler, (given, outcome) = self._fixtures.rulers[stage], turn
        grade = held = None
        if isinstance(outcome, Answer):
            if self._case.id in ruler.labels:
                grade = (stage is None and self._last_stages_grade(outcome)) or await self._scorer.grade(
                    ruler.metric, ruler.owner, given, outcome.output, ruler.labels[self._case.id], self._draw
                )
            if stage and ruler.invariants:
                held = await self._scorer.hold(ruler.invariants, ruler.owner, given, outcome.output)
        return Step(given, outcome, grade, held)

    def _last_stages_grade(self, result: Answer) -> Grade | None:
        """The chain's result is usually the last stage's output under the same ruler, and already graded."""
        step = self._steps.get(self._fixtures.owner.config.stages[-1].name)
        return step.grade if step and step.outcome is result and not self._fixtures.has_own_result else None

    def _record(self, stage: str | None, score: Score, value: float, category: str | None = None) -> None:
        self._scores[_measure(self._trial.set, stage, score, category)] = float(value)


def _merit(step: Step) -> tuple[bool, list[float], str]:
    """Of several calls the worst is shown, whatever order they came in."""
    values = [grade.value for grade in (step.invariants, step.grade) if grade]
    return isinstance(step.outcome, Answer), values, digest(step.input)
