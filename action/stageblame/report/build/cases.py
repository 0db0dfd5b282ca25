"""The cases worth a reader's time: those that broke, were fixed, or fail on both sides."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from stageblame.evidence.levels import breaks
from stageblame.experiments.investigation import Findings
from stageblame.experiments.study import END_TO_END, Measure, Result, SetName
from stageblame.report.model import CaseReport, StepReport
from stageblame.running.outcomes import Answer, Failure

_ORDER = ("broke", "fixed", "failing")


def case_reports(findings: Findings, stages: Sequence[str]) -> list[CaseReport]:
    cases = [case for name in findings.looks for case in _of_set(findings, name, [name] if name else stages)]
    return sorted(cases, key=lambda case: (_ORDER.index(case.change), not case.critical))


def fails(result: Result) -> bool:
    return any(breaks(score - 1) for score in result.scores.values())


def _of_set(findings: Findings, name: SetName, stages: Sequence[str]) -> Iterator[CaseReport]:
    look = findings.looks[name]
    moves: defaultdict[str, dict[Measure, float]] = defaultdict(dict)
    for measure, pairs in findings.pairs.items():
        if measure.set == name:
            for pair in pairs:
                if pair.difference:
                    moves[pair.unit.case][measure] = pair.difference
    # Cases that lost the most over their re-draws are the least likely to be noise.
    for case in sorted(findings.study.sets[name], key=lambda case: sum(moves[case.id].values())):
        if (head := look.head.get(case.id)) and (change := _change(moves[case.id], head)):
            yield CaseReport(
                id=case.id,
                stage=name,
                change=change,
                critical=case.critical,
                input=case.input,
                expect=case.expect,
                base=_steps(base, name, stages) if (base := look.base.get(case.id)) else [],
                head=_steps(head, name, stages),
            )


def _change(moves: dict[Measure, float], head: Result) -> Literal["broke", "fixed", "failing"] | None:
    """The end of the chain speaks for a case, if it moved."""
    for moved in ([moves.get(END_TO_END, 0.0)], moves.values()):
        if any(breaks(difference) for difference in moved):
            return "broke"
        if any(breaks(-difference) for difference in moved):
            return "fixed"
    return "failing" if fails(head) else None


def _steps(result: Result, name: SetName, stages: Sequence[str]) -> list[StepReport]:
    steps = []
    for stage in stages:
        score = result.scores.get(Measure(name, stage, "correctness"))
        if (step := result.steps.get(stage)) is None:
            steps.append(StepReport(stage=stage, score=score))
            continue
        reasons = [grade.why for grade in (step.grade, step.invariants) if grade and grade.why]
        why = step.outcome.reason if isinstance(step.outcome, Failure) else "; ".join(reasons) or None
        conforms = isinstance(step.outcome, Answer)
        steps.append(
            StepReport(stage=stage, output=step.outcome.output, conforms=conforms, score=score, why=why)
        )
    return steps
