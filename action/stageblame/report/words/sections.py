"""The details that fold away under the verdict."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from stageblame.report import figures
from stageblame.report.cells import Cell, Column, Table, named, table
from stageblame.report.model import Category, Report, Scores
from stageblame.report.text import Text, joined, listed, say, strong, visible
from stageblame.report.words import cost, findings, judge, readings, tables
from stageblame.report.words.verdict import PLACES

CHAIN_TITLE = "Every stage, in the chain"


@dataclass(frozen=True)
class Command:
    line: str


Item: TypeAlias = Text | Table | Command


@dataclass(frozen=True)
class Section:
    title: str
    """Our own words only: Markdown is not parsed inside a fold's label."""
    items: list[Item]


def sections(report: Report, most_rows: int | None) -> list[Section]:
    """Those that have something to say. `most_rows` cuts the tables of categories, worst first."""
    if tables.summary(report) is None:
        return []
    accept = report.verdict == "regression"
    every = [
        Section(CHAIN_TITLE, list(_chain(report))),
        Section("Categories, confusions and parts of scores", list(_breakdowns(report, most_rows))),
        Section("Each edit inside the blamed stages", list(_hunks(report))),
        Section("Reproduce or accept" if accept else "Reproduce", list(_reproduce(report))),
        Section("Method and cost", [*_method(report), *_judge(report), *cost.details(report.usage)]),
    ]
    return [section for section in every if section.items]


def _chain(report: Report) -> Iterator[Item]:
    if scores := tables.in_chain(report):
        yield scores
        yield say("In the chain, a stage also pays for the faults of those before it.")
        yield from findings.dilution(report)


def _breakdowns(report: Report, most_rows: int | None) -> Iterator[Item]:
    for stage in report.stages:
        for where, scores in (("frozen", stage.frozen), ("in_chain", stage.in_chain)):
            if not scores or not (stage.changed or _moved(scores)):
                continue
            if found := list(filter(None, [_parts(scores), _categories(scores), _confusions(scores)])):
                yield say("{} {}", stage.name, strong(say(PLACES[where])))
                yield from (_first_rows(each, most_rows) for each in found)


def _moved(scores: Scores) -> bool:
    return any(each.base != each.head for each in readings.comparisons(scores).values())


def _parts(scores: Scores) -> Table | None:
    rows = [[named(name), Cell(figures.sides(part, 1))] for name, part in scores.parts.items()]
    return table([Column("Part", numeric=False), Column("Score")], rows)


def _categories(scores: Scores) -> Table | None:
    def worst_first(category: Category) -> tuple[float, float]:
        head = category.head or 0
        return head - (category.base or 0), head

    rows = [
        [
            named(category.name),
            Cell(figures.number(category.n)),
            Cell(figures.sides(category, 0)),
            Cell() if category.floor is None else Cell(figures.points(category.floor, 0)),
        ]
        for category in sorted(scores.categories, key=worst_first)
    ]
    columns = [Column("Category", numeric=False), Column("Cases"), Column("Score"), Column("Floor")]
    return table(columns, rows)


def _confusions(scores: Scores) -> Table | None:
    rows = []
    for confusion in sorted(scores.confusions, key=lambda each: (each.base - each.head, -each.head)):
        counts = [confusion.head] if scores.conformance.base is None else [confusion.base, confusion.head]
        cases = Cell(joined(" → ", map(figures.number, counts)))
        rows.append([named(confusion.expected), named(confusion.got), cases])
    columns = [Column("Expected", numeric=False), Column("Got", numeric=False), Column("Cases")]
    return table(columns, rows)


def _first_rows(whole: Table, most: int | None) -> Table:
    if most is None or len(whole.rows) <= most:
        return whole
    rest = Cell(say("and {} more", figures.number(len(whole.rows) - most)))
    return Table(whole.columns, [*whole.rows[:most], [rest, *[Cell()] * (len(whole.columns) - 1)]])


def _hunks(report: Report) -> Iterator[Item]:
    rows = [
        [
            named(stage.name),
            Cell(findings.lines_of(hunk)),
            Cell(figures.signed(hunk.delta), say(PLACES[hunk.where])),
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
    if edits := table(columns, rows):
        yield edits


def _reproduce(report: Report) -> Iterator[Item]:
    words = ["stageblame", report.command]
    if report.config != Report.model_fields["config"].default:
        words += ["--config", report.config]
    if report.command == "check":
        for option, commit in (("--base", report.base), ("--head", report.head)):
            words += [option, commit] if commit else []
        words += ["--frozen-only"] if readings.noted(report, "frozen_only") else []
    yield say("From the repository's root:")
    yield Command(visible(shlex.join(words)))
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
        yield say("Brackets hold each score's 95% interval.")
        return
    yield say(
        "Base and head ran on the same cases. Brackets hold the change and its 95% interval. "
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
        yield from judge.method(report.judge)
