"""What went wrong, where, and what to do about it."""

from collections.abc import Iterator

from stageblame.evidence.levels import TOLERATED_DROP
from stageblame.report import figures
from stageblame.report.model import Advice, Block, Culprit, Diagnosis, Dilution, Hunk, Report, StageReport
from stageblame.report.text import Text, joined, listed, mention, quote, say, strong
from stageblame.report.words import readings
from stageblame.report.words.verdict import PLACES, harm, pair


def findings(report: Report) -> list[Text]:
    """One paragraph for each culprit, then the advice, then what else was found."""
    blamed = readings.stages_named(report, report.blamed)
    paragraphs = [
        *map(_joint_cause, report.culprits),
        *(joined(" ", _about(report, stage)) for stage in blamed),
        _advice(report, report.advice) if report.advice else Text(),
        *(_diagnosis(found) for found in report.diagnoses if found.stage not in report.blamed),
        _settling(report),
        _dilution(report.dilution) if report.dilution and report.command == "run" else Text(),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def blocks(report: Report) -> list[Text]:
    """Each reason for a regression verdict, with its numbers or its cases. A stage's floors share a line."""
    alike: dict[object, list[Block]] = {}
    for block in readings.distinct_blocks(report):
        alike.setdefault((block.stage, block.where, block.rule, block.score), []).append(block)
    return [_block(report, group) for group in alike.values()]


def dilution(report: Report) -> list[Text]:
    return [_dilution(report.dilution)] if report.dilution and report.command == "check" else []


def lines_of(hunk: Hunk) -> Text:
    return say("{} {}", hunk.path, figures.lines(hunk.start, hunk.end))


def _block(report: Report, group: list[Block]) -> Text:
    block = group[0]
    if block.stage is None:
        who = say("The pipeline")
    elif report.culprits and block.stage not in report.blamed:
        who = say("As a result, {}", block.stage)
    else:
        who = say("{}", block.stage)
    if block.rule == "floor" and len(group) > 1:
        categories = listed([each.category or "" for each in group], 4)
        return say("{} lets {} fall through their floor {}.", who, categories, say(PLACES[block.where]))
    return say("{} {}{}.", who, harm(report, block), _evidence(report, block))


def _evidence(report: Report, block: Block) -> Text:
    if block.rule == "floor":
        scores = readings.scores_behind(report, block)
        for category in scores.categories if scores else []:
            if category.name == block.category and category.floor is not None:
                return say(": {}, under {}", figures.sides(category, 1), figures.points(category.floor, 0))
    if block.rule == "drop" and (comparison := readings.comparison_behind(report, block)):
        return say(": {} over {}", figures.sides(comparison, 1), figures.counted(comparison.n, "case"))
    return say(": {}", listed(block.cases)) if block.cases else Text()


def _joint_cause(culprit: Culprit) -> Text:
    stages, paths = listed(culprit.stages), listed(culprit.paths)
    match culprit.kind:
        case "pair":
            return say("The edits to {} hurt only together: revert one, or make them agree.", pair(culprit))
        case "shared edit":
            return say("One edit, to {}, reaches {}: fix or revert it there.", paths, stages)
        case "wiring":
            return say("The cause is how the stages are joined, not any one of them: look at {}.", paths)
    return Text()


def _about(report: Report, stage: StageReport) -> Iterator[Text]:
    if stage in readings.migrating(report):
        yield say(
            "{} no longer fits the base's fixtures, and this change rewrites them. "
            "Its second row compares each side on its own fixtures; if that is what you meant, accept it.",
            stage.name,
        )
    yield from (_diagnosis(found) for found in report.diagnoses if found.stage == stage.name)
    alone = any(culprit.kind == "stage" and stage.name in culprit.stages for culprit in report.culprits)
    if alone and not stage.migration:
        yield _where(stage)
    if stage.owner:
        yield say("{} is owned by {}.", stage.name, mention(stage.owner))


def _where(stage: StageReport) -> Text:
    if stage.status != "kept":
        return say("This change {} {}.", say("adds" if stage.status == "added" else "removes"), stage.name)
    guilty = [lines_of(hunk) for hunk in stage.hunks if hunk.guilty]
    if guilty:
        return say("The cause is in {}.", listed(guilty))
    if stage.changed_by:
        return say("In {}, look at the change to {}.", stage.name, listed(stage.changed_by))
    return Text()


def _diagnosis(found: Diagnosis) -> Text:
    cases = figures.counted(found.count, "case")
    detail = quote(found.detail) if found.detail else Text()
    commonest = say(". The commonest reason: {}", detail) if detail else Text()
    output = (
        say("{} from {}", found.field, found.stage) if found.field else say("the output of {}", found.stage)
    )
    match found.kind:
        case "structure":
            template = "{} {} stopped giving a valid output on {}{}."
            return say(template, strong(say("Fix the structure:")), found.stage, cases, commonest)
        case "content":
            lead = say("{} {} is well formed but wrong", strong(say("Fix the content:")), found.stage)
            if found.expected is None or found.got is None:
                field = say(", mostly in {}", found.field) if found.field else Text()
                return say("{} on {}{}{}.", lead, cases, field, commonest)
            verb = say("case now goes" if found.count == 1 else "cases now go")
            return say(
                "{}. {} {} {} to {}.", lead, figures.number(found.count), found.expected, verb, found.got
            )
        case "skipped":
            template = "{} {} no longer runs on {} where something is expected of it."
            return say(template, strong(say("Fix the condition:")), found.stage, cases)
        case "handoff":
            return say(
                "{} {} changed on {}{}, and {} pays for it.",
                strong(say("Fix the handoff:")),
                output,
                cases,
                say(" ({})", detail) if detail else Text(),
                found.suffers or say("a later stage"),
            )
        case "compensation":
            return say(
                "{} {} is wrong on {} that still end right, because a later stage makes up for it.",
                strong(say("A hidden defect:")),
                output,
                cases,
            )


def _advice(report: Report, advice: Advice) -> Text:
    action = say("Reverting {}", _edits(report, advice.revert))
    if advice.keep:
        action = say("{} and keeping {}", action, _edits(report, advice.keep))
    total = report.end_to_end
    against = Text()
    if total and total.base is not None:
        against = say(", against {} at base", figures.points(total.base))
    return say("{} measures {} end to end{}.", action, strong(figures.points(advice.score)), against)


def _edits(report: Report, names: list[str]) -> Text:
    """The one edit that is not a stage's is the wiring's."""
    stages = {stage.name for stage in report.stages}
    return listed([name if name in stages else say("the wiring") for name in names])


def _settling(report: Report) -> Text:
    if report.verdict != "inconclusive" or not report.cases_to_settle:
        return Text()
    total = report.end_to_end
    return say(
        "About {} would settle it, by ruling a drop of {} points in or out{}.",
        strong(figures.counted(report.cases_to_settle, "case")),
        figures.points(TOLERATED_DROP, 0),
        say("; the integration set has {}", figures.number(total.n)) if total else Text(),
    )


def _dilution(found: Dilution) -> Text:
    text = say(
        "The stages' frozen scores multiply to {}, a rough floor; the chain measures {}.",
        figures.points(found.product),
        figures.points(found.measured),
    )
    if found.weakest is None:
        return text
    gain = say(": repairing it would gain {}", figures.size(found.gain)) if found.gain else Text()
    return say("{} The weakest stage is {}{}.", text, found.weakest, gain)
