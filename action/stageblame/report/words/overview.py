"""What every view says in plain sight, and in what order."""

from dataclasses import dataclass

from stageblame.report import figures
from stageblame.report.cells import Table
from stageblame.report.model import Report, Verdict
from stageblame.report.text import Text, joined, listed, quote, say
from stageblame.report.words import caveats, cost, findings, judge, readings, rot, tables
from stageblame.report.words.verdict import heading

_ERROR_LENGTH = 2000


@dataclass(frozen=True)
class Overview:
    verdict: Verdict
    heading: Text
    errors: list[Text]
    table: Table | None
    findings: list[Text]
    blocks: list[Text]
    warnings: list[Text]
    remarks: list[Text]
    footer: Text


def overview(report: Report) -> Overview:
    return Overview(
        verdict=report.verdict,
        heading=heading(report),
        errors=[quote(error, _ERROR_LENGTH) for error in report.errors],
        table=tables.summary(report),
        findings=findings.findings(report),
        blocks=findings.blocks(report),
        warnings=[*judge.warnings(report.judge), *caveats.warnings(report.notes)],
        remarks=[*rot.remarks(report), *caveats.remarks(report.notes), *judge.remarks(report.judge)],
        footer=_footer(report),
    )


def revisions(base: str | None, head: str | None) -> Text:
    return joined(" → ", [figures.revision(base) if base else Text(), figures.revision(head)])


def _footer(report: Report) -> Text:
    untouched = [stage.name for stage in report.stages if not stage.changed]
    worth_naming = untouched and readings.edited(report) and not readings.scored_alone(report)
    # An early error leaves the revisions unknown, which is not the same as the working tree.
    known = report.base or report.head or report.stages
    parts = [
        revisions(report.base, report.head) if known else Text(),
        say("{} untouched", listed(untouched)) if worth_naming else Text(),
        cost.calls(report.usage),
        cost.self_grading(report.usage),
    ]
    return joined(" · ", parts)
