"""Add the findings to the outline of a report."""

from collections.abc import Mapping
from statistics import fmean

from stageblame.evidence.gate import cases_to_settle, significant_drops
from stageblame.experiments.audit import JudgeAudit
from stageblame.experiments.first_look import Look
from stageblame.experiments.investigation import Findings
from stageblame.experiments.migration import Migration
from stageblame.experiments.notebook import differences
from stageblame.experiments.study import CHAIN_COMPLETES, END_TO_END, WIRING, Measure, SetName
from stageblame.report.build import verdict
from stageblame.report.build.cases import case_reports
from stageblame.report.build.chain_health import compensation, dilution
from stageblame.report.build.diagnosis import diagnose
from stageblame.report.build.judge import judge_report
from stageblame.report.build.notes import coverage_notes, measurement_notes
from stageblame.report.build.scores import Scoreboard, grades
from stageblame.report.model import Diagnosis, Dilution, Report, Scores, Share, StageReport


def build_report(
    outline: Report,
    findings: Findings,
    migrations: Mapping[str, Migration] = {},
    other_frozen: Mapping[SetName, Look] | None = {},
    audit: JudgeAudit | None = None,
) -> Report:
    """`other_frozen` has the untouched stages' frozen results, or is None if they are not known."""
    names = [stage.name for stage in outline.stages]
    worse = {block.measure for block in findings.blocks}.union(findings.overruled)
    boards = {
        name: Scoreboard(name, look, findings.pairs, findings.study.floors, worse)
        for name, look in findings.looks.items()
    }
    chain, shares = boards.get(None), verdict.shares(findings)
    blamed = [edit for edit in verdict.blamed_edits(findings) if edit != WIRING]
    unsettled = findings.unsettled() if findings.verdict == "inconclusive" else []
    judge = judge_report(audit, findings) if audit else None
    coverage = list(coverage_notes(findings, outline))
    unblocked = "inconclusive" if any(note.kind == "not_measured" for note in coverage) else outline.verdict
    diagnoses = _diagnoses(findings, blamed, outline)
    every_look = {} if other_frozen is None else {**findings.looks, **other_frozen}
    return outline.model_copy(
        update={
            "verdict": unblocked if findings.verdict == "pass" else findings.verdict,
            "errors": findings.errors,
            "blamed": blamed,
            "culprits": list(verdict.culprits(findings, outline)),
            "blocks": [verdict.block_report(block) for block in findings.blocks],
            # What the old labels hold against a migration is its purpose, not a fault to repair or revert.
            "advice": None if migrations else verdict.advice(findings),
            "stages": [_stage(stage, findings, boards, shares, migrations) for stage in outline.stages],
            "wiring_share": shares.get(WIRING),
            "end_to_end": chain and chain.comparison(END_TO_END),
            "end_to_end_conformance": chain and chain.comparison(CHAIN_COMPLETES),
            "end_to_end_judged": bool(chain and any(g.judge for g in grades(chain.look.head.values(), None))),
            "cases_to_settle": max(filter(None, map(cases_to_settle, unsettled)), default=None),
            "diagnoses": [found for found in diagnoses if found.stage not in migrations],
            "dilution": _dilution(every_look, names),
            "cases": case_reports(findings, names),
            "notes": [*outline.notes, *coverage, *measurement_notes(findings, judge)],
            "judge": judge,
        }
    )


def _stage(
    stage: StageReport,
    findings: Findings,
    boards: Mapping[SetName, Scoreboard],
    shares: Mapping[str, Share],
    migrations: Mapping[str, Migration],
) -> StageReport:
    name, alpha = stage.name, findings.study.alpha
    return stage.model_copy(
        update={
            "frozen": boards[name].scores(name) if name in boards else None,
            "in_chain": boards[None].scores(name) if None in boards else None,
            "share": shares.get(name),
            "hunks": [] if name in migrations else verdict.hunks(findings, name),
            "migration": _migration(migrations[name], alpha) if name in migrations else None,
        }
    )


def _migration(migration: Migration, alpha: float) -> Scores | None:
    name, stage, look = migration
    tests = {
        measure: differences(measure, pairs)
        for measure, pairs in look.pairs.items()
        if measure.stage == stage and measure.category is None
    }
    return Scoreboard(name, look, look.pairs, {}, significant_drops(tests, alpha)).scores(stage)


def _diagnoses(findings: Findings, blamed: list[str], outline: Report) -> list[Diagnosis]:
    names = [stage.name for stage in outline.stages if stage.status != "removed"]
    found = [
        diagnosis for stage in blamed if stage in names for diagnosis in diagnose(findings, stage, names)
    ]
    if chain := findings.looks.get(None):
        # On a pull request, a defect that it neither made nor touched would only distract.
        relevant = {stage.name for stage in outline.stages if stage.changed or outline.command == "run"}
        found += [each for each in compensation(chain.head.values(), names) if each.stage in relevant]
    return found


def _dilution(looks: Mapping[SetName, Look], stages: list[str]) -> Dilution | None:
    frozen = {}
    for stage in stages:
        measure = Measure(stage, stage, "correctness")
        results = looks[stage].head.values() if stage in looks else []
        if scores := [result.scores[measure] for result in results if measure in result.scores]:
            frozen[stage] = fmean(scores)
    return dilution(looks[None].head.values(), frozen, stages) if None in looks else None
