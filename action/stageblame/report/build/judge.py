"""The judge and its standing."""

from dataclasses import asdict

from stageblame.changes.pipeline import Pipeline
from stageblame.experiments.audit import JudgeAudit
from stageblame.experiments.calibration import Standing
from stageblame.experiments.investigation import Findings
from stageblame.report.model import Agreement, JudgeReport
from stageblame.scoring.grade import JudgeStamp


def judge_report(audit: JudgeAudit, findings: Findings) -> JudgeReport | None:
    if findings.judge is None:
        return None
    report = standing_report(audit.examiner.stamp, findings.judge, audit.owner)
    return report.model_copy(update={"drifted": audit.drifted, "overruled": bool(findings.overruled)})


def standing_report(stamp: JudgeStamp, standing: Standing, pipeline: Pipeline) -> JudgeReport:
    settings, reference = pipeline.config.judge, standing.reference
    assert settings
    return JudgeReport(
        **stamp._asdict(),
        status=standing.status,
        agreement=Agreement(**asdict(standing.agreement)) if standing.agreement else None,
        min_agreement=settings.min_agreement,
        grades=pipeline.workspace.resolve(settings.grades),
        graded_by=reference.by if reference else None,
        month=max(reference.months) if reference else None,
        problem=standing.problem,
    )
