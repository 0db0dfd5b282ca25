"""The details that fold away under the verdict."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from stageblame.report import figures, findings, readings, tables
from stageblame.report.model import Report, Scores, Usage
from stageblame.report.tables import Cell, Column, Table
from stageblame.report.text import Text, joined, listed, say, strong
from stageblame.report.wording import PLACES

CHAIN_TITLE = "Every stage, in the chain"
_MOST_ROWS = 12


@dataclass(frozen=True)
class Command:
    line: str


Item: TypeAlias = Text | Table | Command


@dataclass(frozen=True)
class Section:
    title: str
    """Our own words only: Markdown is not parsed inside a fold's label."""
    items: list[Item]


def sections(report: Report) -> list[Section]:
    """Those that have something to say."""
    if tables.summary(report) is None:
        return []
    accept = report.verdict == "regression"
    every = [
        Section(CHAIN_TITLE, list(chain(report))),
        Section("Categories and parts of the scores", list(_breakdowns(report))),
        Section("Each edit inside the blamed stages", list(_hunks(report))),
        Section("Reproduce or accept" if accept else "Reproduce", list(_reproduce(report))),
        Section("Method and cost", [*_method(report), *_judge(report), _cost(report.usage)]),
    ]
    return [section for section in every if section.items]


def chain(report: Report) -> Iterator[Item]:
    if not readings.scored_alone(report) and (table := tables.in_chain(report)):
        yield table
        yield from findings.dilution(report)


def _breakdowns(report: Report) -> Iterator[Item]:
    for stage in report.stages:
        for where, scores in (("frozen", stage.frozen), ("in_chain", stage.in_chain)):
            wanted = stage.changed or readings.scored_alone(report) or (scores and _moved(scores))
            if scores and wanted and (found := [table for table in _breakdown(scores) if table]):
                yield say("{} {}", stage.name, strong(say(PLACES[where])))
                yield from found


def _moved(scores: Scores) -> bool:
    return any(each.base != each.head for each in readings.comparisons(scores).values())


def _breakdown(scores: Scores) -> Iterator[Table | None]:
    paired = scores.conformance.base is not None
    parts = [[Cell(say("{}", name)), Cell(figures.sides(part, 1))] for name, part in scores.parts.items()]
    yield tables.table([Column("Part", numeric=False), Column("Score")], parts)

    worst_first = sorted(
        scores.categories, key=lambda each: ((each.head or 0) - (each.base or 0), each.head or 0)
    )
    categories = [
        [
            Cell(say("{}", category.name)),
            Cell(figures.number(category.n)),
            Cell(figures.sides(category, 0)),
            Cell() if category.floor is None else Cell(figures.points(category.floor, 0)),
        ]
        for category in worst_first
    ]
    columns = [Column("Category", numeric=False), Column("Cases"), Column("Score"), Column("Floor")]
    yield _first_rows(columns, categories)

    confusions = [
        [
            Cell(say("{}", confusion.expected)),
            Cell(say("{}", confusion.got)),
            Cell(
                joined(
                    " → ",
                    [figures.number(confusion.base) if paired else Text(), figures.number(confusion.head)],
                )
            ),
        ]
        for confusion in sorted(scores.confusions, key=lambda each: (each.base - each.head, -each.head))
    ]
    yield _first_rows(
        [Column("Expected", numeric=False), Column("Got", numeric=False), Column("Cases")], confusions
    )


def _first_rows(columns: list[Column], rows: list[list[Cell]]) -> Table | None:
    if len(rows) > _MOST_ROWS:
        rest = Cell(say("and {} more", figures.number(len(rows) - _MOST_ROWS)))
        rows = [*rows[:_MOST_ROWS], [rest, *[Cell()] * (len(columns) - 1)]]
    return tables.table(columns, rows)


def _hunks(report: Report) -> Iterator[Item]:
    rows = [
        [
            Cell(say("{}", stage.name)),
            Cell(say("{} {}", hunk.path, figures.lines(hunk.start, hunk.end))),
            Cell(figures.signed(hunk.delta)),
            Cell(say("the cause"), tone="bad") if hunk.guilty else Cell(say("not blamed")),
        ]
        for stage in report.stages
        for hunk in stage.hunks
    ]
    columns = [
        Column("Stage", numeric=False),
        Column("Edit", numeric=False),
        Column("Points"),
        Column("Result", numeric=False),
    ]
    if table := tables.table(columns, rows):
        yield table


def _reproduce(report: Report) -> Iterator[Item]:
    words = ["stageblame", report.command]
    if report.config != Report.model_fields["config"].default:
        words += ["--config", report.config]
    if report.command == "check":
        for option, commit in (("--base", report.base), ("--head", report.head)):
            words += [option, commit] if commit else []
        words += ["--frozen-only"] if readings.noted(report, "frozen_only") else []
    yield say("From the repository's root:")
    yield Command(shlex.join(words))
    if report.verdict == "regression":
        yield say("If this change is deliberate, someone with write access can comment on the pull request:")
        yield Command("/stageblame accept REASON")


def _method(report: Report) -> Iterator[Text]:
    yield say(
        "Scores are points out of 100. {} is the share of outputs that meet the stage's contract. "
        "{} is the mean of its metric, where an output that breaks the contract scores 0. "
        "{} are pinned in a file, so a change there comes from inside the stage.",
        *(strong(say(term)) for term in ("Conformance", "Correctness", "Frozen inputs")),
    )
    if readings.scored_alone(report):
        yield say("Brackets hold each score's interval.")
        return
    yield say(
        "Base and head ran on the same cases. Brackets hold the change and its interval. "
        "A {} is that edit's part of the end-to-end change. "
        "{} is the lowest in its row, for a drop, before the correction over the whole run.",
        *(strong(say(term)) for term in ("share", "p")),
    )
    if report.alpha is not None:
        yield say("All tests together block at most {} of harmless changes.", figures.percent(report.alpha))


def _judge(report: Report) -> Iterator[Text]:
    judged: list[Text | str] = [
        stage.name
        for stage in report.stages
        if any(scores and scores.judged for scores in (stage.frozen, stage.in_chain))
    ]
    if report.end_to_end_judged:
        judged.append(say("the end-to-end score"))
    if report.judge and judged:
        template = "The judge {}, with prompt and rubric {}, graded {}."
        yield say(template, report.judge.model, report.judge.prompt, listed(judged))


def _cost(usage: Usage) -> Text:
    spent = [
        calls(usage),
        say("{} from the cache", figures.counted(usage.cache_hits, "answer")),
        say(
            "{} tokens in and {} out", figures.number(usage.input_tokens), figures.number(usage.output_tokens)
        ),
    ]
    if usage.code_calls:
        spent.insert(1, say("{} of code stages", figures.counted(usage.code_calls, "call")))
    return say("{}.", joined("; ", spent).capitalised())


def calls(usage: Usage) -> Text:
    if not usage.model_calls:
        return say("no model calls")
    price = figures.dollars(usage.cost) if usage.cost is not None else Text()
    return joined(", ", [figures.counted(usage.model_calls, "model call"), price])
