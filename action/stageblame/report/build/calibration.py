"""One judge's agreement in detail, and two judges' side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import fmean

from stageblame.changes.pipeline import Pipeline
from stageblame.datasets.graded import GradedText
from stageblame.evidence.agreement import Ratings, matched
from stageblame.evidence.intervals import difference_interval
from stageblame.experiments.calibration import Reference, agreement_on, standing
from stageblame.report.build.judge import standing_report
from stageblame.report.calibration import CalibratedJudge
from stageblame.report.model import Agreement, Comparison
from stageblame.scoring.grade import JudgeStamp


def calibrated(
    stamp: JudgeStamp, rated: Mapping[str, Ratings], reference: Reference, pipeline: Pipeline
) -> CalibratedJudge:
    dimensions = list(pipeline.config.rubric)

    def on(texts: Sequence[GradedText], names: Sequence[str]) -> Agreement:
        return Agreement(**asdict(agreement_on(texts, rated, names)))

    return CalibratedJudge(
        **dict(standing_report(stamp, standing(reference, rated, pipeline), pipeline)),
        dimensions={name: on(reference.recent, [name]) for name in dimensions},
        months={
            month: on(texts, dimensions)
            for month, texts in sorted(reference.months.items())
            if any(text.id in rated for text in texts)
        },
    )


def change(before: Mapping[str, Ratings], after: Mapping[str, Ratings], reference: Reference) -> Comparison:
    shared = [text.id for text in reference.recent if text.id in before and text.id in after]
    old, new = ([matched(side[text], side[text].reference) for text in shared] for side in (before, after))
    low, high = difference_interval([head - base for base, head in zip(old, new, strict=True)])
    return Comparison(
        n=len(shared),
        base=fmean(old),
        head=fmean(new),
        delta=fmean(new) - fmean(old),
        interval=(low, high),
        movement="better" if low > 0 else "worse" if high < 0 else "unclear",
    )
