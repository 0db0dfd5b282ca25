"""The verdict as a sentence."""

from stageblame.report import figures
from stageblame.report.model import Block, Culprit, Report, StageReport
from stageblame.report.text import Text, inert, joined, listed, say
from stageblame.report.words import readings

PLACES = {"frozen": "on frozen inputs", "in_chain": "in the chain", "end_to_end": "end to end"}
_MOST_CLAUSES = 3


def headline(report: Report) -> str:
    """The verdict as one plain sentence, fit for a log or a commit status."""
    return inert(str(heading(report)))


def heading(report: Report) -> Text:
    if report.verdict == "error" and report.judge and report.judge.overruled:
        return say(f"Could not measure this change: the judge is {report.judge.status}")
    if report.verdict == "error":
        return say("Could not measure this " + ("revision" if report.command == "run" else "change"))
    if report.verdict == "regression":
        return _regression(report).capitalised()
    if readings.scored_alone(report):
        return _alone(report)
    return _inconclusive(report) if report.verdict == "inconclusive" else _passed(report).capitalised()


def pair(culprit: Culprit) -> Text:
    return listed(
        [*culprit.stages, say("the wiring")] if readings.involves_wiring(culprit) else culprit.stages
    )


def _subject(culprit: Culprit) -> Text:
    if culprit.kind == "wiring":
        return say("the change to the wiring")
    if culprit.kind == "shared edit":
        return say("the shared edit to {}", listed(culprit.paths, 3))
    if culprit.kind == "pair":
        return say("combining the edits to {}", pair(culprit))
    return listed(culprit.stages)


def harm(report: Report, block: Block) -> Text:
    """What a block found, as the rest of a sentence that starts with its stage."""
    place = say(PLACES[block.where])
    broken = len(block.cases)
    match block.rule:
        case "floor":
            return say("lets {} fall through its floor {}", block.category or "", place)
        case "critical":
            return say("breaks {} {}", figures.counted(broken, "critical case"), place)
        case "strict":
            return say("breaks {} {}, where none may break", figures.counted(broken, "case"), place)
        case "crash":
            return say("now crashes on {} {}", figures.counted(broken, "case"), place)
    comparison = readings.comparison_behind(report, block)
    if comparison is None or comparison.delta is None:
        return say(
            "gives fewer valid outputs {}" if block.score != "correctness" else "scores lower {}", place
        )
    if (block.where, block.score) == ("end_to_end", "correctness"):
        return say("loses {} end to end", figures.size(comparison.delta))
    measure = "its invariants score" if block.score == "invariants" else block.score
    return say("loses {} of {} {}", figures.size(comparison.delta), say(measure), place)


def _regression(report: Report) -> Text:
    migrations = readings.migrating(report)
    moved = {stage.name for stage in migrations}
    others = [culprit for culprit in report.culprits if not (culprit.stages and moved >= set(culprit.stages))]
    if len(others) > _MOST_CLAUSES:
        clauses = [say("the edits to {} make the pipeline worse", listed(report.blamed, 4))]
    else:
        clauses = [say("{} {}", _subject(culprit), _charge(report, culprit)) for culprit in others]
    if migrations:
        return joined("; ", [_migration(migrations), *clauses])
    if not clauses:
        return say("this change {}; no single edit could be blamed", _consequence(report, []))
    return joined("; ", [*clauses, _credit(report)])


def _migration(stages: list[StageReport]) -> Text:
    own = [each for stage in stages for each in readings.comparisons(stage.migration).values()]
    if any(each.movement == "worse" for each in own):
        quality = "quality also fell"
    elif any(each.delta is not None for each in own):
        quality = "no fall in quality is seen"
    else:
        quality = "quality could not be compared"
    names = listed([stage.name for stage in stages], 3)
    return say("migration of {} to new fixtures blocks until accepted; {}", names, say(quality))


def _charge(report: Report, culprit: Culprit) -> Text:
    """The cost end to end if the culprit is shown to have one, in the very number that its row has."""
    stages = readings.stages_named(report, culprit.stages)
    wiring = report.wiring_share if readings.involves_wiring(culprit) else None
    shares = [share for share in [*(stage.share for stage in stages), wiring] if share]
    total = report.end_to_end
    if len(report.culprits) == 1 and total and total.movement == "worse":
        cost = sum(share.delta for share in shares) if shares else total.delta or 0
    else:
        cost = sum(share.delta for share in shares) if any(s.movement == "worse" for s in shares) else 0
    if cost < 0:
        return say("costs {} end to end", figures.size(cost))
    return _consequence(report, culprit.stages)


def _consequence(report: Report, stages: list[str]) -> Text:
    blocks = readings.distinct_blocks(report)
    for block in blocks:
        if block.stage in stages and len(stages) == 1:
            return harm(report, block)
    # A block on frozen inputs is its own stage's doing; any other may come from further up the chain.
    for block in blocks:
        if block.stage is not None and (block.stage in stages or block.where != "frozen"):
            return say("harms {}, which {}", block.stage, harm(report, block))
        if block.stage is None and len(report.culprits) <= 1:
            return harm(report, block)
    return say("makes the pipeline worse")


def _credit(report: Report) -> Text:
    safe = [stage for stage in readings.edited(report) if readings.safe_to_keep(report, stage)]
    if not safe:
        return Text()
    names = listed([stage.name for stage in safe], 3)
    if len(safe) > 1:
        return say("the {} edits are safe to keep", names)
    if (share := safe[0].share) and share.movement == "better":
        return say("the {} edit gains {} and is safe to keep", names, figures.size(share.delta))
    return say("the {} edit is safe to keep", names)


def _alone(report: Report) -> Text:
    total = report.end_to_end
    if total and total.head is not None:
        scored = say("the pipeline scores {} end to end", figures.points(total.head))
    elif names := [stage.name for stage in report.stages if stage.frozen]:
        scored = say("scores for {} on frozen inputs", listed(names, 4))
    else:
        scored = say("no fixtures were scored")
    if report.command == "run":
        return scored.capitalised()
    if readings.noted(report, "base_cannot_run"):
        return say("Inconclusive: the base cannot run, so head is scored alone")
    return say("First check, with no base to compare: {}", scored)


def _inconclusive(report: Report) -> Text:
    if report.judge and report.judge.status == "failing":
        return say("Inconclusive: nothing blocks, but the judge is failing")
    drop = readings.worst_possible_drop(report)
    if drop >= 0:
        return say("Inconclusive: nothing blocks, but a regression is not ruled out")
    return say("Inconclusive: nothing blocks, but a drop of up to {} is not ruled out", figures.size(drop))


def _passed(report: Report) -> Text:
    stages = readings.edited(report)
    moved = say("the yardstick moved") if readings.noted(report, "yardstick") else Text()
    if not stages and not report.wiring_changed_by:
        return joined(", but ", [say("no stage is touched"), moved])
    return joined("; ", [_good_news(report, stages), moved])


def _good_news(report: Report, stages: list[StageReport]) -> Text:
    total = report.end_to_end if report.end_to_end and report.end_to_end.delta is not None else None
    in_chain = total or any(
        stage.in_chain and stage.in_chain.conformance.delta is not None for stage in report.stages
    )
    uncovered = {name for note in readings.noted(report, "not_measured") for name in note.items}
    measured: list[Text | str] = []
    unmeasured: list[Text | str] = []
    for stage in stages:
        covered = (in_chain or stage.frozen) and stage.name not in uncovered
        (measured if covered else unmeasured).append(stage.name)
    if report.wiring_changed_by:
        (measured if in_chain else unmeasured).append(say("the wiring"))
    if total and total.delta and total.movement == "better" and not unmeasured:
        return say("the change to {} gains {} end to end", listed(measured, 4), figures.size(total.delta))
    place = say("" if in_chain else " on frozen inputs")
    seen = say("no regression seen in {}{}", listed(measured, 4), place) if measured else Text()
    unseen = say("the change to {} was not measured", listed(unmeasured, 4)) if unmeasured else Text()
    return joined("; ", [seen, unseen])
