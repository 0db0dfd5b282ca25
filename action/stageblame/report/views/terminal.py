"""Each command's result on a terminal, or in a log."""

import sys
from collections.abc import Iterable, Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text as RichText

from stageblame.report.calibration import Calibration
from stageblame.report.cells import Cell, Table
from stageblame.report.explanation import Explanation
from stageblame.report.model import Plan, Report
from stageblame.report.text import Text, inert, quote, say, strong
from stageblame.report.words import (
    calibrating,
    cases,
    caveats,
    cost,
    explaining,
    judge,
    planning,
    readings,
    sections,
    tables,
)
from stageblame.report.words.overview import overview, revisions

_WIDEST = 110
_GAP = 2
_CASES_SHOWN = 3
_ASCII = str.maketrans("−–→·…", "-->|~")
_SPAN_STYLES = {"own": "", "strong": "bold", "mention": "cyan", "name": "cyan", "quote": "italic"}
_TONE_STYLES = {"good": "green", "bad": "bold red", "plain": ""}
_VERDICT_STYLES = {"pass": "green", "inconclusive": "yellow", "regression": "red", "error": "red"}


def print_report(report: Report) -> None:
    """The result on stdout. The causes of an `error` verdict are the caller's to print, on stderr."""
    console = _console()
    _print(console, _report(report, console.width))


def print_plan(plan: Plan) -> None:
    _print(_console(), _plan(plan))


def print_explanation(explanation: Explanation) -> None:
    console = _console()
    _print(console, _explanation(explanation, console.width))


def print_calibration(found: Calibration) -> None:
    console = _console()
    drawn = [_table(table, console.width) for table in calibrating.tables(found)]
    footer = _rich(say("{} · {}", found.judge.model, cost.calls(found.usage)), "dim")
    heading = _rich(judge.status(found.judge), "bold")
    _print(console, [heading, *drawn, *map(_rich, calibrating.remarks(found)), footer])


def _report(report: Report, width: int) -> Iterator[RenderableType]:
    shown = overview(report)
    heading = _rich(shown.heading, "bold")
    if report.command == "check":
        label = RichText(report.verdict.upper(), f"bold {_VERDICT_STYLES[report.verdict]}")
        yield _hanging([(label, heading)], gap=_GAP)
    else:
        yield heading
    if shown.table:
        yield _table(shown.table, width)
    yield from map(_rich, shown.findings)
    if shown.blocks:
        yield _titled("What blocks", _bullets(shown.blocks))
    yield from _caveats(shown.warnings, shown.remarks)
    if chain := tables.in_chain(report):
        yield _titled(sections.CHAIN_TITLE, _table(chain, width))
    if any(case.change == "broke" or readings.scored_alone(report) for case in report.cases):
        first = cases.ranked(report)[:_CASES_SHOWN]
        hint = RichText("--html FILE or --json FILE has each one, with its outputs.", "dim")
        yield _titled(cases.title(report), _bullets(map(cases.caption, first)), hint)
    yield _rich(shown.footer, "dim")


def _plan(plan: Plan) -> Iterator[RenderableType]:
    yield _rich(planning.heading(plan), "bold")
    rows = [(say("{}", stage.name), tables.edit_of(stage), planning.reasons(stage)) for stage in plan.stages]
    if plan.wiring_changed_by:
        rows.append((say("wiring"), say("changed"), [quote(cause) for cause in plan.wiring_changed_by]))
    yield _hanging(
        ((_rich(name), _rich(edit), Group(*map(_rich, why))) for name, edit, why in rows), gap=_GAP
    )
    yield _rich(planning.work(plan))
    yield from map(_rich, caveats.warnings(plan.notes) + caveats.remarks(plan.notes))
    yield _rich(revisions(plan.base, plan.head), "dim")


def _explanation(explanation: Explanation, width: int) -> Iterator[RenderableType]:
    yield _rich(explaining.heading(explanation), "bold")
    if table := explaining.by_stage(explanation):
        yield _table(table, width)
    if totals := list(explaining.totals(explanation)):
        yield Group(*map(_rich, totals))
    if runs := explaining.shown(explanation):
        rows = []
        for run in runs:
            grounds = (_rich(text, "dim") for text in explaining.grounds(run))
            rows.append((_rich(say("{}", run.id)), Group(_rich(explaining.verdict(run)), *grounds)))
        yield _hanging(rows, gap=_GAP)
    if more := len(explanation.runs) - len(runs):
        yield RichText(f"--json FILE has the other {more:,}.", "dim")
    yield from _caveats(explaining.warnings(explanation), explaining.remarks(explanation))
    yield _rich(explaining.footer(explanation), "dim")


def _caveats(warnings: Iterable[Text], remarks: Iterable[Text]) -> Iterator[RenderableType]:
    yield from (_hanging([(RichText("Warning:", "yellow"), _rich(text))]) for text in warnings)
    yield from (_hanging([(RichText("Note:", "dim"), _rich(text))]) for text in remarks)


def _console() -> Console:
    console = Console()
    console.width = min(console.width, _WIDEST)
    return console


def _print(console: Console, paragraphs: Iterable[RenderableType]) -> None:
    with console.capture() as captured:
        for paragraph in paragraphs:
            console.print(paragraph)
            console.line()
    # Wrapping decides what starts a line, so the output is made inert only after it.
    lines = [line.rstrip() for line in captured.get().splitlines()[:-1]]
    output = inert("\n".join(lines)) + "\n"
    if console.options.ascii_only:
        output = output.translate(_ASCII).encode(console.encoding, "replace").decode(console.encoding)
    sys.stdout.write(output)


def _rich(text: Text, style: str = "") -> RichText:
    """Built from spans, so that no word is ever read as markup."""
    return RichText.assemble(*((span.text, _SPAN_STYLES[span.kind]) for span in text.spans), style=style)


def _titled(title: str, *body: RenderableType) -> Group:
    return Group(_rich(strong(say(title))), *body)


def _bullets(items: Iterable[Text]) -> RichTable:
    return _hanging((RichText("-"), _rich(item)) for item in items)


def _hanging(rows: Iterable[tuple[RenderableType, ...]], gap: int = 1) -> RichTable:
    grid = RichTable.grid(padding=(0, gap))
    for row in rows:
        grid.add_row(*row)
    for column in grid.columns:
        column.overflow = "fold"
    return grid


def _table(table: Table, width: int) -> RenderableType:
    """Columns if no name or number has to break, and otherwise a list for each row."""
    roomy = [[_cell(cell, "\n") for cell in row] for row in table.rows]
    tight = [[RichText(";\n", "dim").join(cell.split("; ")) for cell in row] for row in roomy]
    for cells in (roomy, tight):
        widths = [_narrowest(table, index, cells) for index in range(len(table.columns))]
        if sum(widths) + _GAP * (len(widths) - 1) <= width:
            return _columns(table, cells, widths)
    return Group(*(_row_as_list(table, row) for row in table.rows))


def _narrowest(table: Table, index: int, cells: list[list[RichText]]) -> int:
    """Titles and words can wrap. Numbers cannot, nor can the name that starts a row."""
    column = table.columns[index]
    breaks_at = "\n" if column.numeric or index == 0 else None
    pieces = [piece for row in cells for piece in row[index].plain.split(breaks_at)]
    return max(map(cell_len, [*column.title.split(), *pieces]))


def _columns(table: Table, cells: list[list[RichText]], widths: list[int]) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, _GAP - 1, 0, 0))
    for index, column in enumerate(table.columns):
        width = widths[index] if column.numeric or index == 0 else None
        drawn.add_column(column.title, justify="right" if column.numeric else "left", width=width)
    for row in cells:
        drawn.add_row(*row)
    return drawn


def _row_as_list(table: Table, row: list[Cell]) -> Group:
    (_, name), *rest = zip(table.columns, row, strict=True)
    titled = [(cell.title or column.title, cell) for column, cell in rest if cell.text]
    values = ((RichText(title, "dim"), _cell(cell, " ")) for title, cell in titled)
    return Group(_cell(name, " "), Padding.indent(_hanging(values, gap=_GAP), _GAP))


def _cell(cell: Cell, separator: str) -> RichText:
    text = _rich(cell.text, _TONE_STYLES[cell.tone])
    lines = [text, _rich(say("({})", cell.aside), "dim")] if cell.aside else [text]
    return RichText("\n").join(
        [RichText(separator).join(lines), *(_rich(note, "dim") for note in cell.notes)]
    )
