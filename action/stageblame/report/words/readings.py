"""Questions that the views ask of a report. Each has one answer, so the heading and the rows agree."""

from stageblame.evidence.levels import TOLERATED_DROP
from stageblame.report.model import Block, Comparison, Culprit, Note, Report, Scores, Share, StageReport

_OUTWARDS = {"frozen": 0, "in_chain": 1, "end_to_end": 2}


def noted(report: Report, *kinds: str) -> list[Note]:
    return [note for note in report.notes if note.kind in kinds]


def scored_alone(report: Report) -> bool:
    no_base = noted(report, "first_config", "base_cannot_run") and report.verdict != "regression"
    return report.command == "run" or bool(no_base)


def leans_worse(measured: Comparison | Share) -> bool:
    """It blocked, or its interval lies below zero though the whole run's correction let it through."""
    below_zero = measured.delta is not None and measured.interval is not None and measured.interval[1] < 0
    return measured.movement == "worse" or below_zero


def edited(report: Report) -> list[StageReport]:
    return [stage for stage in report.stages if stage.changed]


def stages_named(report: Report, names: list[str]) -> list[StageReport]:
    return [stage for name in names for stage in report.stages if stage.name == name]


def migrating(report: Report) -> list[StageReport]:
    return [stage for stage in report.stages if stage.migration and stage.name in report.blamed]


def involves_wiring(culprit: Culprit) -> bool:
    """A pair that names one stage has the wiring as its other half."""
    return culprit.kind == "wiring" or (culprit.kind == "pair" and len(culprit.stages) == 1)


def comparisons(scores: Scores | None) -> dict[str, Comparison]:
    if scores is None:
        return {}
    named = {
        "conformance": scores.conformance,
        "correctness": scores.correctness,
        "invariants": scores.invariants,
    }
    return {name: comparison for name, comparison in named.items() if comparison}


def scores_behind(report: Report, block: Block) -> Scores | None:
    for stage in report.stages:
        if stage.name == block.stage and block.where != "end_to_end":
            return stage.frozen if block.where == "frozen" else stage.in_chain
    return None


def comparison_behind(report: Report, block: Block) -> Comparison | None:
    if block.where == "end_to_end":
        return report.end_to_end if block.score == "correctness" else report.end_to_end_conformance
    return comparisons(scores_behind(report, block)).get(block.score)


def distinct_blocks(report: Report) -> list[Block]:
    """From the stage outwards, structure before content, and without a drop that only repeats another."""
    ordered = sorted(report.blocks, key=lambda block: (_OUTWARDS[block.where], block.score != "conformance"))
    drops = [block for block in ordered if block.rule == "drop"]
    return [block for block in ordered if not any(_repeats(report, block, other) for other in drops)]


def _repeats(report: Report, block: Block, other: Block) -> bool:
    if block is other or (block.rule, block.score) != ("drop", "correctness"):
        return False
    own, others = comparison_behind(report, block), comparison_behind(report, other)
    if own is None or others is None:
        return False
    if (block.where, other.where) == ("in_chain", "end_to_end"):
        return other.score == "correctness" and own == others
    same_set = (block.stage, block.where) == (other.stage, other.where)
    return same_set and other.score == "conformance" and own.delta == others.delta


def helps(stage: StageReport) -> bool:
    """Whether the edit is shown to raise the end-to-end score or its own, and to lower neither."""
    movements = {result.movement for result in [*comparisons(stage.frozen).values(), stage.share] if result}
    return "better" in movements and "worse" not in movements


def safe_to_keep(report: Report, stage: StageReport) -> bool:
    """Not being blamed is not enough: the edit's share must have been measured, and rule out real harm."""
    if stage.name in report.blamed or stage.share is None or stage.share.interval[0] <= -TOLERATED_DROP:
        return False
    if any(found.stage == stage.name and found.kind == "compensation" for found in report.diagnoses):
        return False
    intervals = [stage.share.interval, *(each.interval for each in comparisons(stage.frozen).values())]
    return all(interval is None or interval[1] >= 0 for interval in intervals)


def worst_possible_drop(report: Report) -> float:
    """The lowest end of the intervals that decide whether a check is inconclusive."""
    largest = {
        (stage.name, score): each
        for stage in edited(report)
        for score, each in sorted(
            [*comparisons(stage.frozen).items(), *comparisons(stage.in_chain).items()],
            key=lambda item: item[1].n,
        )
        if each.delta is not None
    }
    total = report.end_to_end
    deciding = [total] if total and total.delta is not None else list(largest.values())
    return min((each.interval[0] for each in deciding if each.interval), default=0)
