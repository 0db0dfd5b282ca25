"""What the reader must know about how the measurement went."""

from collections import Counter
from collections.abc import Iterator

from stageblame.evidence.levels import falls_through
from stageblame.experiments.blocks import tiny_measures
from stageblame.experiments.investigation import Findings
from stageblame.experiments.notebook import means
from stageblame.experiments.study import SetName
from stageblame.report.build.cases import fails
from stageblame.report.model import JudgeReport, Note

_MOST_CAUSES = 3


def measurement_notes(findings: Findings, judge: JudgeReport | None) -> Iterator[Note]:
    if problems := [look.base_problem for look in findings.looks.values() if look.base_problem]:
        yield Note(kind="base_cannot_run", items=problems[:1])
    if findings.undecided:
        yield Note(kind="undecided", items=[findings.undecided])
    if findings.refreshed and not (judge and judge.drifted):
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
        if sizes := [len(findings.pairs[measure]) for measure in tiny if measure.set == name]:
            yield Note(kind="strict_set", stage=name, count=max(sizes))
        if failing := _already_failing(findings, name):
            yield Note(kind="already_failing", stage=name, items=failing)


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
