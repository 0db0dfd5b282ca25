"""Turn an inquiry into its report."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from stageblame.config.schema import Config
from stageblame.experiments.attribution import Run
from stageblame.experiments.inquiry import Inquiry
from stageblame.report.explanation import ExplainedRun, Explanation, Finding, Totals
from stageblame.report.model import Usage

Name = TypeVar("Name", bound=str)


def build_explanation(
    inquiry: Inquiry, config: Config, source: str, below: float, usage: Usage
) -> Explanation:
    owners = {stage.name: stage.owner for stage in config.stages}
    runs = [_explained(run, inquiry, owners) for run in inquiry.low]
    return Explanation(
        errors=inquiry.errors,
        source=source,
        below=below,
        scored=inquiry.scored,
        unscored=dict(inquiry.unscored.most_common()),
        runs=runs,
        totals=_totals(runs),
        replay_calls=inquiry.replay_calls,
        usage=usage,
    )


def _explained(run: Run, inquiry: Inquiry, owners: Mapping[str, str | None]) -> ExplainedRun:
    naming = inquiry.naming(run)
    return ExplainedRun(
        id=run.id,
        score=run.score,
        dimensions=dict(run.dimensions),
        why=run.why,
        stage=naming.stage if naming else None,
        owner=owners[naming.stage] if naming and naming.stage else None,
        evidence=naming.evidence if naming else None,
        findings=[Finding(**clue._asdict()) for clue in inquiry.clues.get(run.id, ())],
    )


def _totals(runs: Sequence[ExplainedRun]) -> Totals:
    return Totals(
        by_stage=_counts(run.stage for run in runs),
        by_dimension=_counts(dimension for run in runs for dimension in run.dimensions),
        by_owner=_counts(run.owner for run in runs),
        by_evidence=_counts(run.evidence for run in runs),
        not_singled_out=sum(run.stage is None for run in runs),
    )


def _counts(names: Iterable[Name | None]) -> dict[Name, int]:
    return dict(Counter(name for name in names if name).most_common())
