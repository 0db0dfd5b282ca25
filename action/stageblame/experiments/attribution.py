"""Which stage is at fault in one low-scoring run, by the evidence that takes no replay."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

from stageblame.evidence.levels import FLIP, breaks
from stageblame.experiments.study import Step
from stageblame.running.outcomes import Answer, Failure
from stageblame.scoring.grade import Grade
from stageblame.scoring.rubric import grade_of

Evidence: TypeAlias = Literal["self-grades", "labels", "replay", "failure"]


class Unvouched(NamedTuple):
    """A value that a stage made, under a key that its label leaves out."""

    stage: str
    key: str
    given_to: frozenset[str]


@dataclass(frozen=True)
class Run:
    id: str
    score: float
    dimensions: Mapping[str, float]
    """The final judge's low scores, worst first."""
    why: str | None
    steps: Mapping[str, Step]
    """Of the stages that ran, in the chain's order."""
    unvouched: Sequence[Unvouched] = ()


class Clue(NamedTuple):
    """What one kind of evidence says of a run."""

    evidence: Evidence
    detail: str
    stage: str | None = None
    suspects: tuple[str, ...] = ()
    """Where no stage is singled out: those that the evidence leaves under suspicion."""

    def points_away_from(self, other: "Clue") -> bool:
        implicated = (self.stage,) if self.stage else self.suspects
        return bool(implicated) and other.stage not in implicated


def low_dimensions(scores: Mapping[str, float], below: float) -> dict[str, float]:
    return {name: scores[name] for name in sorted(scores, key=scores.__getitem__) if scores[name] < below}


def by_self_grades(run: Run) -> Clue | None:
    own = {stage: _self_grades(step) for stage, step in run.steps.items()}
    if not any(dimension in grades for grades in own.values() for dimension in run.dimensions):
        return None
    suspects: set[str] = set()
    details = []
    for dimension, final in run.dimensions.items():
        scores = {stage: grades.get(dimension) for stage, grades in own.items()}
        suspects.update(where_doubt_begins(scores, final))
        chain = ", ".join(f"{stage} {_out_of_five(score)}" for stage, score in scores.items())
        details.append(f"{dimension}: {chain}; the judge {_out_of_five(final)}")
    return narrowed("self-grades", ". ".join(details), [stage for stage in own if stage in suspects])


def where_doubt_begins(scores: Mapping[str, float | None], final: float) -> list[str]:
    """The stages that may have brought in a fault on one dimension, given what each gave itself.

    Later stages carry a fault forward and grade it alike, so noise decides which of them is the very
    lowest. Those within a grade of the lowest tie, and the first of each unbroken row of them is taken.
    """
    gaps = {stage: score - final for stage, score in scores.items() if score is not None}
    nearer_the_judge_than_full_marks = (1 - final) / 2
    tied = min(min(gaps.values(), default=0) + FLIP, nearer_the_judge_than_full_marks)
    suspects: list[str] = []
    is_carried = False
    for stage, gap in gaps.items():
        if gap <= tied and not is_carried:
            suspects += with_unchecked_before(stage, scores, checked=gaps)
        is_carried = gap <= tied
    return suspects


def by_labels(run: Run, below: float) -> Clue | None:
    checked = [stage for stage, step in run.steps.items() if step.grade]
    for stage, step in run.steps.items():
        if isinstance(step.outcome, Failure):
            return by_failure(run)
        if step.invariants and not step.invariants.value:
            return Clue("labels", f"{stage} breaks an invariant: {step.invariants.why}", stage)
        if step.grade and _misses(step.grade, run.dimensions, below):
            detail = f"{stage} is the first to miss its label: {step.grade.why}"
            return first_seen_in(stage, run, checked, "labels", detail)
    return Clue("labels", "no stage misses its label") if checked else None


def by_failure(run: Run) -> Clue | None:
    for stage, step in run.steps.items():
        if isinstance(step.outcome, Failure):
            return Clue("failure", f"{stage} gave no usable output: {step.outcome.reason}", stage)
    return None


def first_seen_in(stage: str, run: Run, checked: Collection[str], evidence: Evidence, detail: str) -> Clue:
    """A stage that was handed a value that no label vouches for may only have been misled by it."""
    suspects = set(with_unchecked_before(stage, run.steps, checked))
    handed = []
    order = list(run.steps)
    for value in reversed(run.unvouched):
        if value.given_to & suspects.intersection(order[order.index(value.stage) + 1 :]):
            suspects.add(value.stage)
            handed.append(f"{value.key} from {value.stage}")
    if handed:
        detail += f". Its input rests on {', '.join(sorted(set(handed)))}, which no label covers"
    return narrowed(evidence, detail, [name for name in order if name in suspects])


def with_unchecked_before(stage: str, order: Iterable[str], checked: Collection[str]) -> list[str]:
    """A fault first seen in `stage` may have come from any stage since the last one that was checked."""
    earlier = list(takewhile(lambda name: name != stage, order))
    unchecked = list(takewhile(lambda name: name not in checked, reversed(earlier)))
    return [*reversed(unchecked), stage]


def narrowed(evidence: Evidence, detail: str, suspects: list[str]) -> Clue:
    if len(suspects) == 1:
        return Clue(evidence, detail, suspects[0])
    return Clue(evidence, detail, suspects=tuple(suspects))


def _misses(grade: Grade, failed: Collection[str], below: float) -> bool:
    """A low grade on a dimension that the run ended well on explains nothing."""
    if not (grade.judge and grade.parts):
        return breaks(grade.value - 1)
    return any(not failed or name in failed for name in low_dimensions(grade.parts, below))


def _self_grades(step: Step) -> Mapping[str, float]:
    return (step.outcome.grades if isinstance(step.outcome, Answer) else None) or {}


def _out_of_five(score: float | None) -> str:
    return "ungraded" if score is None else f"{grade_of(score):.2g}/5"
