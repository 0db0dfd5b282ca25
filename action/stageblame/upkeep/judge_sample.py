"""Draw the month's outputs for a person to grade. The judge is never called, so it cannot sway them."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from stageblame.config.schema import Config, Metric
from stageblame.datasets.graded import GradedText
from stageblame.experiments.lab import Equipment, PipelineLab
from stageblame.experiments.scope import Scope
from stageblame.experiments.study import FIRST_DRAW, Trial
from stageblame.experiments.yardstick import FixtureSet
from stageblame.ledger import WHOLE_RUN
from stageblame.running.outcomes import Answer
from stageblame.scoring.fields import MISSING, pick
from stageblame.upkeep.anonymise import Anonymiser
from stageblame.upkeep.ledger import Record
from stageblame.values import Json, digest


class Output(NamedTuple):
    source: str
    """Names the case or the record, the same in every month."""
    stage: str | None
    input: Json
    expect: Json
    output: Json


class Rotation:
    """What was never drawn comes first, then what was drawn longest ago, in an order seeded by the month."""

    def __init__(self, month: str, rubric: str, stored: Sequence[GradedText]) -> None:
        self._month, self._rubric = month, rubric
        by_month = sorted(stored, key=lambda text: text.month)
        self._last_drawn = {text.id.rpartition("@")[0]: text.month for text in by_month}

    def is_open(self, source: str) -> bool:
        return self._last_drawn.get(source) != self._month

    def rank(self, source: str) -> tuple[str, str]:
        return self._last_drawn.get(source, ""), digest(self._month, source)

    def text(self, drawn: Output, *, anonymised: bool) -> GradedText:
        parts = [drawn.input, drawn.expect, drawn.output]
        given, expect, output = Anonymiser().clean(parts) if anonymised else parts
        name = f"{drawn.source}@{digest(self._month, self._rubric)[:6]}"
        return GradedText(name, self._month, self._rubric, given, expect, output, drawn.stage)


def from_fixtures(scope: Scope, equipment: Equipment, rotation: Rotation, size: int) -> list[Output]:
    """Only the chosen cases run. One that gives the judge nothing to grade yields its place."""
    places = {
        "/".join(dict.fromkeys([name or "integration", stage or WHOLE_RUN])) + f"/{case}": (name, stage, case)
        for name, stage, *_ in scope.study.judged
        if stage or scope.sets[name].has_own_result
        for case in scope.sets[name].rulers[stage].labels
    }
    queue = sorted(filter(rotation.is_open, places), key=rotation.rank)
    lab = PipelineLab(
        replace(scope, sets={name: _unscored(each) for name, each in scope.sets.items()}), equipment
    )
    drawn: list[Output] = []
    while batch := queue[: size - len(drawn)]:
        del queue[: len(batch)]
        chosen = [places[source] for source in batch]
        trials = [Trial(name, case, scope.study.head, FIRST_DRAW, stage) for name, stage, case in chosen]
        results = lab.run("drawing outputs to grade", trials)
        for source, (name, stage, case), result in zip(batch, chosen, results, strict=True):
            ruler, step = scope.sets[name].rulers[stage], result.steps.get(stage)
            if step and isinstance(step.outcome, Answer):
                output = pick(ruler.metric.field, step.outcome.output)
                if output is not MISSING:
                    drawn.append(Output(source, stage, step.input, ruler.labels[case], output))
    return drawn


def _unscored(fixtures: FixtureSet) -> FixtureSet:
    rulers = {stage: replace(ruler, labels={}, invariants=()) for stage, ruler in fixtures.rulers.items()}
    return replace(fixtures, rulers=rulers)


def from_ledger(records: Iterable[Record], config: Config, rotation: Rotation, size: int) -> list[Output]:
    """Memory stays flat, and a text that production repeats is drawn once."""
    best: dict[tuple[str, str], Output] = {}
    for output in _judged_outputs(records, judged_metrics(config)):
        if rotation.is_open(output.source):
            best[rotation.rank(output.source)] = output
        if len(best) > 4 * size:
            best = {rank: best[rank] for rank in heapq.nsmallest(size, best)}
    return [best[rank] for rank in heapq.nsmallest(size, best)]


def judged_metrics(config: Config) -> dict[str, Metric]:
    metrics = {stage.name: stage.metric for stage in config.stages}
    metrics[WHOLE_RUN] = config.integration.metric if config.integration else None
    return {name: metric for name, metric in metrics.items() if metric and metric.type == "rubric"}


def _judged_outputs(records: Iterable[Record], metrics: Mapping[str, Metric]) -> Iterator[Output]:
    for record in records:
        if record.stage in metrics and record.error is None and record.output is not None:
            output = pick(metrics[record.stage].field, record.output)
            if output is not MISSING:
                source = f"ledger/{record.stage}/{digest(record.input, output)[:10]}"
                yield Output(source, record.stage, record.input, None, output)
