"""The tables of scores, and the result that each row is given."""

from collections.abc import Iterator, Sequence

from stageblame.report import figures
from stageblame.report.cells import Cell, Column, Table, named, table
from stageblame.report.model import Comparison, PlannedStage, Report, Scores, Share, StageReport
from stageblame.report.text import Text, joined, say, strong
from stageblame.report.words import judge, readings

_STAGE = Column("Stage", numeric=False)
_RESULT = Column("Result", numeric=False)
_CONFORMANCE, _INVARIANTS = Column("Conformance"), Column("Invariants")
_FROZEN = Column("Correctness, frozen inputs")
_END_TO_END = Cell(strong(say("end to end")))
_WORSE, _BETTER = Cell(say("worse"), tone="bad"), Cell(say("better"), tone="good")
_SEEMS_WORSE, _NO_CHANGE = Cell(say("seems worse")), Cell(say("no change seen"))
_OFFENCES = {
    "drop": "worse",
    "floor": "under a floor",
    "critical": "breaks a critical case",
    "strict": "breaks a case",
    "crash": "crashes",
}


def summary(report: Report) -> Table | None:
    if not (report.end_to_end or any(stage.frozen or stage.in_chain for stage in report.stages)):
        return None
    return _one_revision(report) if readings.scored_alone(report) else _two_revisions(report)


def in_chain(report: Report) -> Table | None:
    """None for one revision, whose summary has these scores already."""
    if readings.scored_alone(report):
        return None
    columns = [_STAGE, Column("Edit", numeric=False), _CONFORMANCE, Column("Correctness"), _INVARIANTS]
    rows = [
        [named(stage.name), Cell(edit_of(stage)), *_scores(report, stage.in_chain)]
        for stage in report.stages
        if stage.in_chain
    ]
    return table(columns, rows)


def edit_of(stage: StageReport | PlannedStage) -> Text:
    return say(stage.status if stage.status != "kept" else "changed" if stage.changed else "untouched")


def score(comparison: Comparison | None) -> Cell:
    return Cell(figures.sides(comparison), figures.spread(comparison)) if comparison else Cell()


def correctness(report: Report, scores: Scores) -> Cell:
    return _judged(score(scores.correctness), report, scores.correctness if scores.judged else None)


def _judged(cell: Cell, report: Report, comparison: Comparison | None) -> Cell:
    """With the judge's agreement, if `comparison` is a score that it gave."""
    if not (report.judge and comparison):
        return cell
    return cell._replace(notes=judge.beside(report.judge, comparison))


def result(report: Report, stage: StageReport) -> Cell:
    """A stage is marked as bad exactly when it is blamed."""
    if stage.name in report.blamed:
        return Cell(say(_offence(report, stage)), tone="bad")
    if report.verdict == "regression" and not report.culprits:
        return Cell(say("not ruled out"))
    if not stage.frozen and any(block.stage == stage.name for block in report.blocks):
        return Cell(say("hurt by another edit"))
    measured = [*readings.comparisons(stage.frozen or stage.in_chain).values(), stage.share]
    compared = [each for each in measured if each and each.delta is not None]
    if any(map(readings.leans_worse, compared)):
        return _SEEMS_WORSE
    if readings.helps(stage):
        return _BETTER
    if compared:
        return _NO_CHANGE
    return Cell(say("not measured" if stage.status == "kept" and not any(measured) else "nothing to compare"))


def _offence(report: Report, stage: StageReport) -> str:
    """Says why, where the numbers in the stage's row do not."""
    if stage.migration:
        return "migration"
    if any(culprit.kind == "pair" and stage.name in culprit.stages for culprit in report.culprits):
        return "worse together"
    rules = [block.rule for block in report.blocks if block.stage == stage.name]
    if rules:
        return _worst_offence(rules)
    measured = [*readings.comparisons(stage.frozen).values(), stage.share]
    return "worse" if any(each and each.movement == "worse" for each in measured) else "worse downstream"


def _worst_offence(rules: Sequence[str]) -> str:
    return _OFFENCES["drop" if "drop" in rules else rules[0]]


def _two_revisions(report: Report) -> Table | None:
    share = Column("Share of end-to-end change")
    rows = [row for stage in readings.edited(report) for row in _stage_rows(report, stage)]
    if report.wiring_changed_by:
        rows.append(_wiring_row(report))
    if report.end_to_end:
        rows.append(_total_row(report, report.end_to_end))
    correctness = _FROZEN if any(stage.frozen for stage in report.stages) else Column("Correctness")
    return table([_STAGE, _CONFORMANCE, correctness, _INVARIANTS, share, Column("p"), _RESULT], rows)


def _stage_rows(report: Report, stage: StageReport) -> Iterator[list[Cell]]:
    shown = stage.frozen or stage.in_chain
    status = Text() if stage.status == "kept" else say(stage.status)
    source = say("in the chain") if shown and not stage.frozen else Text()
    name = Cell(say("{}", stage.name), joined(", ", [status, source]))
    p = _lowest_p(*readings.comparisons(shown).values(), stage.share)
    yield [name, *_scores(report, shown), _share(stage.share), p, result(report, stage)]
    if stage in readings.migrating(report):
        own = readings.comparisons(stage.migration).values()
        outcome = _WORSE if any(each.movement == "worse" for each in own) else _NO_CHANGE
        if all(each.delta is None for each in own):
            outcome = Cell(say("nothing to compare"))
        name = Cell(say("{}", stage.name), say("own fixtures"))
        yield [name, *_scores(report, stage.migration), Cell(), _lowest_p(*own), outcome]


def _wiring_row(report: Report) -> list[Cell]:
    share = report.wiring_share
    if any(map(readings.involves_wiring, report.culprits)):
        outcome = _WORSE
    elif share:
        outcome = _movement(share)
    else:
        outcome = Cell(say("not blamed" if report.end_to_end else "not measured"))
    return [Cell(say("wiring")), *_scores(report, None), _share(share), _lowest_p(share), outcome]


def _total_row(report: Report, total: Comparison) -> list[Cell]:
    change = Cell()
    if total.delta is not None and total.interval:
        change = Cell(strong(figures.signed(total.delta)), figures.delta_range(total.interval))
    if rules := [block.rule for block in report.blocks if block.where == "end_to_end"]:
        outcome = Cell(say(_worst_offence(rules)), tone="bad")
    elif report.verdict == "regression" and total.movement == "worse":
        outcome = _WORSE
    elif total.delta is None:
        outcome = Cell(say("nothing to compare"))
    elif report.verdict == "inconclusive":
        outcome = Cell(say("unsettled"))
    else:
        outcome = _movement(total)
    both = _judged(Cell(strong(figures.sides(total, 1))), report, total if report.end_to_end_judged else None)
    completes = report.end_to_end_conformance
    conformance = score(completes) if completes and completes.movement == "worse" else Cell()
    both, change = both._replace(title="Correctness"), change._replace(title="Change")
    return [_END_TO_END, conformance, both, Cell(), change, _lowest_p(total), outcome]


def _one_revision(report: Report) -> Table | None:
    rows = []
    for stage in report.stages:
        if shown := stage.frozen or stage.in_chain:
            conformance, _, invariants = _scores(report, shown)
            if stage.in_chain and stage.in_chain.conformance.head not in (None, shown.conformance.head):
                in_the_chain = say("{} in the chain", figures.sides(stage.in_chain.conformance))
                conformance = Cell(conformance.text, in_the_chain)
            frozen, chained = (_scores(report, scores)[1] for scores in (stage.frozen, stage.in_chain))
            rows.append([named(stage.name), conformance, frozen, invariants, chained])
    if total := report.end_to_end:
        overall = Cell(strong(figures.sides(total, 1)), figures.spread(total, 1))
        overall = _judged(overall, report, total if report.end_to_end_judged else None)
        rows.append([_END_TO_END, Cell(), Cell(), Cell(), overall])
    return table([_STAGE, _CONFORMANCE, _FROZEN, _INVARIANTS, Column("Correctness, in the chain")], rows)


def _scores(report: Report, scores: Scores | None) -> list[Cell]:
    """Conformance, correctness and invariants. For width, the outer two show a range only if they moved."""
    if scores is None:
        return [Cell()] * 3
    conformance, invariants = (
        Cell(figures.sides(each)) if each and each.movement == "unclear" else score(each)
        for each in (scores.conformance, scores.invariants)
    )
    return [conformance, correctness(report, scores), invariants]


def _share(share: Share | None) -> Cell:
    return Cell(figures.signed(share.delta), figures.delta_range(share.interval)) if share else Cell()


def _lowest_p(*results: Comparison | Share | None) -> Cell:
    known = [each.p for each in results if each and each.p is not None]
    return Cell(figures.p_value(min(known))) if known else Cell()


def _movement(measured: Comparison | Share) -> Cell:
    if readings.leans_worse(measured):
        return _SEEMS_WORSE
    return _BETTER if measured.movement == "better" else _NO_CHANGE
