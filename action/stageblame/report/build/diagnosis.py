"""Which kind of repair a blamed stage needs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from stageblame.evidence.levels import breaks
from stageblame.experiments.blocks import Block
from stageblame.experiments.first_look import Look
from stageblame.experiments.investigation import Findings
from stageblame.experiments.notebook import losses
from stageblame.experiments.study import OF_CONTENT, Measure, Result
from stageblame.report.build.handoff import likeliest_shift
from stageblame.report.build.scores import confusions
from stageblame.report.model import Diagnosis
from stageblame.running.outcomes import Answer, Failure

Item = TypeVar("Item")

_WORTH_NAMING = 0.25
"""A kind of fault is named when it is behind this part of the cases that broke."""


def diagnose(findings: Findings, stage: str, stages: Sequence[str]) -> Iterator[Diagnosis]:
    # The largest set that blocked on the stage has the most to count.
    own = [block for block in findings.blocks if block.measure.stage == stage]
    block = max(own, key=lambda each: len(losses(each.pairs)), default=findings.blame.guilty[stage])
    look = findings.looks[block.measure.set]
    broke = _cases_lost(findings.blocks, block)
    enough = max(1, _WORTH_NAMING * len(broke))

    malformed = [look.head[case] for case in broke if _stopped_conforming(look, case, stage)]
    wrong = [
        look.head[case]
        for case in broke
        if not _ended_by_then(look.head[case], stage)
        and any(_lost(look, case, Measure(block.measure.set, stage, score)) for score in OF_CONTENT)
    ]
    if len(malformed) >= enough:
        outcomes = (run.steps[stage].outcome for run in malformed)
        reasons = (outcome.reason for outcome in outcomes if isinstance(outcome, Failure))
        yield Diagnosis(kind="structure", stage=stage, count=len(malformed), detail=commonest(reasons))
    if len(wrong) >= enough:
        yield _content(stage, wrong)
    if block.measure.set is None and max(len(malformed), len(wrong)) < enough:
        yield from _handoff(look, broke, stage, stages)


def commonest(items: Iterable[Item]) -> Item | None:
    return next((item for item, _ in Counter(items).most_common(1)), None)


def _cases_lost(blocks: Iterable[Block], like: Block) -> list[str]:
    alike = (block for block in blocks if block.measure[:2] == like.measure[:2])
    return list(dict.fromkeys(case for block in alike for case in losses(block.pairs)))


def _lost(look: Look, case: str, measure: Measure) -> bool:
    base, head = (side[case].scores.get(measure) for side in (look.base, look.head))
    return base is not None and head is not None and head < base


def _stopped_conforming(look: Look, case: str, stage: str) -> bool:
    base, head = (side[case].steps.get(stage) for side in (look.base, look.head))
    return bool(head and isinstance(head.outcome, Failure) and (not base or isinstance(base.outcome, Answer)))


def _ended_by_then(result: Result, stage: str) -> bool:
    """Whether the stage failed, or another stage's failure kept the case from reaching it."""
    steps = [result.steps[stage]] if stage in result.steps else result.steps.values()
    return any(isinstance(step.outcome, Failure) for step in steps)


def _content(stage: str, wrong: Sequence[Result]) -> Diagnosis:
    for (expected, got), count in confusions(wrong, stage).most_common(1):
        return Diagnosis(kind="content", stage=stage, count=count, expected=expected, got=got)
    steps = [step for result in wrong if (step := result.steps.get(stage))]
    if not steps:
        return Diagnosis(kind="skipped", stage=stage, count=len(wrong))
    faults = [grade for step in steps for grade in (step.grade, step.invariants) if grade and grade.why]
    detail = commonest(grade.why for grade in faults)
    field = commonest(grade.field for grade in faults)
    return Diagnosis(kind="content", stage=stage, count=len(wrong), detail=detail, field=field)


def _handoff(look: Look, broke: Sequence[str], stage: str, stages: Sequence[str]) -> Iterator[Diagnosis]:
    later = stages[stages.index(stage) + 1 :]
    outputs = {
        case: (base.outcome.output, head.outcome.output)
        for case, result in look.base.items()
        if (base := result.steps.get(stage)) and (head := look.head[case].steps.get(stage))
    }
    lost = set(broke)
    found = likeliest_shift(
        (both for case, both in outputs.items() if case in lost),
        (both for case, both in outputs.items() if case not in lost),
    )
    if found and later:
        shift, count = found
        suffers = commonest(filter(None, (_first_to_suffer(look, case, later) for case in broke)))
        yield Diagnosis(
            kind="handoff",
            stage=stage,
            count=count,
            field=shift.field or None,
            detail=shift.how,
            suffers=suffers,
        )


def _first_to_suffer(look: Look, case: str, later: Sequence[str]) -> str | None:
    base, head = look.base[case].scores, look.head[case].scores
    worse = {measure.stage for measure in base.keys() & head.keys() if breaks(head[measure] - base[measure])}
    return next((stage for stage in later if stage in worse), None)
