"""What the reader must know about how the measurement went."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal

from stageblame.evidence.levels import falls_through
from stageblame.experiments.blocks import tiny_measures
from stageblame.experiments.investigation import Findings
from stageblame.experiments.notebook import means
from stageblame.experiments.study import OF_CONTENT, Measure, SetName
from stageblame.report.build.cases import fails
from stageblame.report.model import JudgeReport, Note, Report

_MOST_CAUSES = 3


def measurement_notes(findings: Findings, judge: JudgeReport | None) -> Iterator[Note]:
    if problems := [look.base_problem for look in findings.looks.values() if look.base_problem]:
        yield Note(kind="base_cannot_run", items=problems[:1])
    if findings.undecided:
        yield Note(kind="undecided", items=[findings.undecided])
    if findings.refreshed and not problems and not (judge and judge.drifted):
        yield Note(kind="drift")
    tiny = tiny_measures(findings.study, findings.pairs)
    for name, look in findings.looks.items():
        if look.unscored:
            causes = [cause for cause, _ in Counter(look.unscored.values()).most_common(_MOST_CAUSES)]
            yield Note(kind="unscored", stage=name, count=len(look.unscored), items=causes)
        if waiting := sum(case.awaits_review for case in findings.study.sets[name]):
            yield Note(kind="unreviewed", stage=name, count=waiting)
        if name in findings.withdrawn:
            yield Note(kind="withdrawn", stage=name)
        if sizes := {measure: len(findings.pairs[measure]) for measure in tiny if measure.set == name}:
            yield _strict_set(name, sizes, len(look.head))
        if failing := _already_failing(findings, name):
            yield Note(kind="already_failing", stage=name, items=failing)


def coverage_notes(findings: Findings, outline: Report) -> Iterator[Note]:
    """The changed stages that the sets never reached, and those of which they see only the form."""
    if findings.errors or not findings.pairs:
        return
    results = [
        run for look in findings.looks.values() for side in (look.base, look.head) for run in side.values()
    ]
    reached = {stage for result in results for stage in result.steps}
    known = {name for note in outline.notes if note.kind == "not_measured" for name in note.items}
    changed = [stage.name for stage in outline.stages if stage.changed and stage.name not in known]
    if unreached := [name for name in changed if name not in reached]:
        yield Note(kind="not_measured", items=unreached)

    order = [*(stage.name for stage in outline.stages if stage.status != "removed"), None]
    content = {measure for result in results for measure in result.scores if measure.score in OF_CONTENT}
    unlabelled = [
        name
        for position, name in enumerate(order)
        if name in changed
        and name in reached
        and not any(m.set in (None, name) and m.stage in order[position:] for m in content)
    ]
    if unlabelled:
        yield Note(kind="only_conformance", items=unlabelled)


def _strict_set(name: SetName, sizes: Mapping[Measure, int], cases: int) -> Note:
    count = max(sizes.values())
    scored = [measure.stage for measure in sizes if measure.stage] if count < cases else []
    kind: Literal["few_labels", "strict_set"] = "few_labels" if scored else "strict_set"
    return Note(kind=kind, stage=name, count=count, items=list(dict.fromkeys(scored)))


def _already_failing(findings: Findings, name: SetName) -> list[str]:
    study, look = findings.study, findings.looks[name]
    cases = [
        case.id
        for case in study.sets[name]
        if (case.critical or name in study.strict)
        and case.id in look.base
        and fails(look.base[case.id])
        and fails(look.head[case.id])
    ]
    categories = [
        measure.category
        for measure, pairs in findings.pairs.items()
        if measure.set == name
        and measure.category is not None
        and measure.stage in study.floors
        and falls_through(study.floors[measure.stage], 1.0, max(means(pairs)))
    ]
    return cases + categories
