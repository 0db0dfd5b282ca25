"""What the end-to-end score hides: defects that later stages make up for, and the weakest link."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import fmean

from stageblame.evidence.levels import breaks
from stageblame.experiments.study import END_TO_END, Measure, Result
from stageblame.report.build.diagnosis import commonest
from stageblame.report.build.scores import grades
from stageblame.report.model import Diagnosis, Dilution


def compensation(results: Collection[Result], stages: Sequence[str]) -> Iterator[Diagnosis]:
    ended_right = [result for result in results if not breaks(result.scores.get(END_TO_END, 0) - 1)]
    for stage in stages[:-1]:
        if wrong := [grade for grade in grades(ended_right, stage) if breaks(grade.value - 1)]:
            field = commonest(grade.field for grade in wrong)
            yield Diagnosis(kind="compensation", stage=stage, count=len(wrong), field=field)


def dilution(
    results: Collection[Result], frozen: Mapping[str, float], stages: Sequence[str]
) -> Dilution | None:
    """A repaired stage is taken to let its cases end as well as those that get past it intact."""
    checks = [[Measure(None, stage, score) for score in ("conformance", "correctness")] for stage in stages]
    ends_by_first_fault = defaultdict(list)
    for result in results:
        if END_TO_END in result.scores:
            faulty = (i for i, each in enumerate(checks) if any(result.scores.get(m, 1) < 1 for m in each))
            ends_by_first_fault[next(faulty, len(stages))].append(result.scores[END_TO_END])
    ends = [end for group in ends_by_first_fault.values() for end in group]
    if not ends or len(frozen) < 2:
        return None

    gains = {}
    for position, stage in enumerate(stages):
        lost = ends_by_first_fault.get(position, [])
        intact = [end for later, group in ends_by_first_fault.items() if later > position for end in group]
        gains[stage] = ((fmean(intact) if intact else 1.0) * len(lost) - sum(lost)) / len(ends)
    weakest = max(gains, key=gains.__getitem__)
    found = Dilution(product=math.prod(frozen.values()), measured=fmean(ends))
    if gains[weakest] > 0:
        return found.model_copy(update={"weakest": weakest, "gain": gains[weakest]})
    return found
