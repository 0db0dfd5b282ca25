"""Find the low-scoring runs in a ledger, and set each stage's own grades against the final ones."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from stageblame.changes.pipeline import Pipeline
from stageblame.config.schema import Config, Metric
from stageblame.evidence.levels import TOLERATED_UNSCORED
from stageblame.experiments.attribution import Clue, Run, by_self_grades, low_dimensions
from stageblame.experiments.inquiry import Inquiry
from stageblame.experiments.lab import Equipment
from stageblame.experiments.study import FIRST_DRAW, Step
from stageblame.ledger import WHOLE_RUN, rubric_hash
from stageblame.redaction import redact
from stageblame.running.outcomes import Answer, CapReached, Draw, Failure, RunStopped, Unmeasured
from stageblame.upkeep.ledger import Record, read_ledger
from stageblame.values import digest

UNGRADED = "the ledger has no final grade, which --judge would ask the pinned judge for"


class Final(NamedTuple):
    scores: Mapping[str, float]
    rubric: str | None


@dataclass
class Recorded:
    """One run: each stage's calls by their input, where a retry replaces the call before it."""

    calls: Mapping[str, dict[str, Record]]
    final: Final | None

    def worst(self, stage: str) -> Record:
        return min(
            self.calls[stage].values(),
            key=lambda call: (not call.error, min(call.grades.values()) if call.grades else 1),
        )

    @property
    def error(self) -> str | None:
        """What ended the run. Its own record, if it has one, knows whether a stage's error was handled."""
        deciding = [WHOLE_RUN] if WHOLE_RUN in self.calls else self.calls
        return next(filter(None, (self.worst(stage).error for stage in deciding)), None)


class ProductionRuns:
    def __init__(self, path: Path, pipeline: Pipeline, below: float) -> None:
        self._path, self._pipeline, self._below = path, pipeline, below
        self._inquiry = Inquiry()

    def inquire(self, judging: Equipment | None) -> Inquiry:
        """With `judging`, the pinned judge grades the runs that have no final grade."""
        runs = self._read(with_ungraded=judging is not None)
        ungraded = {name: run for name, run in runs.items() if not run.final and not run.error}
        if judging:
            self._judge(ungraded, judging)
        elif ungraded:
            self._inquiry.unscored[UNGRADED] += len(ungraded)
        for name, run in runs.items():
            if run.final or run.error:
                self._attribute(name, run)
        self._inquiry.name_failures()
        if not self._inquiry.scored and not self._inquiry.errors:
            causes = "; ".join(self._inquiry.unscored)
            self._inquiry.errors.append(f"No run in {self._path} has a score: {causes}.")
        return self._inquiry

    def _read(self, *, with_ungraded: bool) -> dict[str, Recorded]:
        """Runs interleave, so a first reading finds the few whose records are worth holding."""
        stages = self._pipeline.config.stages
        seen, erred = set(), set()
        graded: dict[str, Final | None] = {}
        for record in read_ledger(self._path, stages):
            seen.add(record.run)
            if record.error:
                erred.add(record.run)
            if record.final_grades:
                is_low = low_dimensions(record.final_grades, self._below)
                graded[record.run] = Final(record.final_grades, record.rubric) if is_low else None
        low = {run for run, final in graded.items() if final}
        wanted = low | (seen if with_ungraded else erred).difference(graded)
        self._inquiry.scored = len(graded) - len(low)
        if left_out := len(seen.difference(graded, wanted)):
            self._inquiry.unscored[UNGRADED] = left_out
        return {run: Recorded(calls, graded.get(run)) for run, calls in self._calls_of(wanted).items()}

    def _calls_of(self, runs: Collection[str]) -> Mapping[str, Mapping[str, dict[str, Record]]]:
        calls: defaultdict[str, dict[str, dict[str, Record]]] = defaultdict(dict)
        for record in read_ledger(self._path, self._pipeline.config.stages, quiet=True) if runs else ():
            if record.run in runs:
                by_stage = calls[record.run]
                is_only_a_grade = record.final_grades and record.input is None and record.output is None
                if not is_only_a_grade:
                    by_stage.setdefault(record.stage, {})[digest(record.input)] = record
        return calls

    def _judge(self, runs: Mapping[str, Recorded], equipment: Equipment) -> None:
        config = self._pipeline.config
        last = config.stages[-1]
        metric = last.metric if last.metric and last.metric.type == "rubric" else Metric(type="rubric")
        lost = []

        async def grade(name: str) -> None:
            *_, call = runs[name].calls[last.name].values()
            draw = Draw("ledger", name, FIRST_DRAW)
            try:
                given = await equipment.scorer.grade(
                    metric, self._pipeline, call.input, call.output, None, draw
                )
            except Unmeasured as error:
                lost.append(error.reason)
            else:
                scores = given.parts or dict.fromkeys(config.rubric, given.value)
                runs[name].final = Final(scores, rubric_hash(config.rubric))

        finished = [name for name, run in runs.items() if last.name in run.calls]
        try:
            equipment.run_each("grading runs", grade, finished)
        except CapReached:
            raise RunStopped("The cap on calls was reached before every run was graded. Raise it.") from None
        self._inquiry.unscored.update(lost + [f"{last.name} has no record"] * (len(runs) - len(finished)))
        if len(lost) > TOLERATED_UNSCORED * len(finished):
            self._inquiry.errors.append(f"{len(lost)} of {len(finished)} runs could not be graded: {lost[0]}")

    def _attribute(self, name: str, recorded: Recorded) -> None:
        self._inquiry.scored += 1
        scores, rubric = recorded.final or Final({}, None)
        dimensions = low_dimensions(scores, self._below)
        if scores and not dimensions:
            return
        steps = _steps(recorded, self._pipeline.config, rubric)
        why = recorded.error and redact(recorded.error)
        run = Run(name, fmean(scores.values()) if scores else 0, dimensions, why, steps)
        self._inquiry.low.append(run)
        clue = by_self_grades(run)
        if dimensions and not clue:
            clue = Clue("self-grades", "no stage graded itself under the rubric of the final grade")
        self._inquiry.add(run, clue)


def _steps(run: Recorded, config: Config, rubric: str | None) -> dict[str, Step]:
    """Grades under another rubric count as none, as does a stage that must have run but was not recorded."""
    is_orchestrated = bool(config.integration and config.integration.python)
    steps = {}
    for stage in config.stages:
        if stage.name in run.calls:
            call = run.worst(stage.name)
            answer = Answer(call.output, call.grades if call.rubric == rubric else None)
            steps[stage.name] = Step(
                call.input, Failure("crash", redact(call.error)) if call.error else answer
            )
        elif not (stage.when or is_orchestrated):
            steps[stage.name] = Step(None, Answer(None))
    return steps
