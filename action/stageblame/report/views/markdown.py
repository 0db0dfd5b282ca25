"""The pull request comment.

Outside text appears only in code spans and fences, where GitHub neither mentions, links nor loads anything.
"""

import itertools
import os
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from stageblame.report import figures
from stageblame.report.cells import Cell, Table
from stageblame.report.model import CaseReport, Report, StepReport
from stageblame.report.text import Span, Text, clipped, say, visible
from stageblame.report.views.rendering import environment
from stageblame.report.words import cases
from stageblame.report.words.overview import Overview, overview
from stageblame.report.words.sections import Command, sections
from stageblame.values import as_text

_VERDICT_ICONS = {"pass": "✅", "inconclusive": "❔", "regression": "❌", "error": "⚠️"}
_TONE_ICONS = {"good": "✅ ", "bad": "❌ ", "plain": ""}
_CASES_SHOWN = (20, 10, 5, 2, 0)
_MOST_ROWS = 12
_VALUE_LENGTH = 600
_VALUE_WIDTH = 84
_FAILING_SHOWN = 3


def render_markdown(report: Report, limit: int = 65_000) -> str:
    """The fullest comment that fits. Its UTF-8 bytes are counted, which bounds its characters too.

    The verdict and the table are always there, even under a limit too small for them.
    """
    for comment in _ever_shorter(report):
        if len(comment.encode()) <= limit:
            break
    return comment


def _ever_shorter(report: Report) -> Iterator[str]:
    jinja = environment(
        autoescape=False, inline=inline, fenced=fenced, table=_table, caption=cases.caption, sides=_sides
    )
    template = jinja.get_template("comment.md.j2")
    whole, folds, ranked = overview(report), sections(report, _MOST_ROWS), cases.ranked(report)
    context = {
        "icon": _VERDICT_ICONS[report.verdict],
        "overview": whole,
        "sections": folds,
        "cases_title": cases.title(report),
        "fold_blocks": bool(report.culprits) and len(whole.blocks) > 2,
        "shortened": False,
    }
    worth_showing = sum(case.change != "failing" for case in ranked) + _FAILING_SHOWN
    for most in _CASES_SHOWN:
        count = min(most, worth_showing)
        left_out = max(len(ranked) - count, 0)
        context |= {"cases": ranked[:count], "left_out": left_out and figures.counted(left_out, "more case")}
        yield template.render(context)
        context["shortened"] = True
    # Reproducing and accepting are what a reviewer cannot do without, so that fold goes last.
    for fold in sorted(folds, key=lambda fold: any(isinstance(item, Command) for item in fold.items)):
        folds = [kept for kept in folds if kept is not fold]
        context["sections"] = folds
        yield template.render(context)
    for most in (5, 1, 0):
        yield template.render(context, overview=_first_paragraphs(whole, most))


def _first_paragraphs(whole: Overview, most: int) -> Overview:
    return replace(
        whole,
        errors=whole.errors[:most],
        findings=whole.findings[:most],
        blocks=whole.blocks[:most],
        warnings=whole.warnings[:most],
        remarks=whole.remarks[:most],
    )


def inline(text: Text) -> str:
    return "".join(map(_span, text.spans))


def _span(span: Span) -> str:
    if span.kind in {"own", "mention"}:
        return span.text
    if span.kind == "strong":
        return f"**{span.text}**"
    # A code span ends at a run of exactly its own length. It must be short: GitHub ignores one over 80.
    runs = _backtick_runs(span.text)
    ticks = "`" * next(length for length in itertools.count(1) if length not in runs)
    padding = " " if runs else ""
    return f"{ticks}{padding}{span.text}{padding}{ticks}"


def fenced(text: str, language: str = "text") -> str:
    # GitHub counts a fence only up to 255, so a run that long would close any fence.
    text = re.sub("`{254}(?=`)", r"\g<0> ", text)
    fence = "`" * (max({2, *_backtick_runs(text)}) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _backtick_runs(text: str) -> set[int]:
    return {len(run) for run in re.findall("`+", text)}


def _table(table: Table) -> str:
    titles = " | ".join(column.title for column in table.columns)
    rule = "|".join("--:" if column.numeric else "---" for column in table.columns)
    rows = (" | ".join(map(_cell, row)) for row in table.rows)
    return "\n".join([f"| {titles} |", f"|{rule}|", *(f"| {row} |" for row in rows)])


def _cell(cell: Cell) -> str:
    text = _TONE_ICONS[cell.tone] + inline(cell.text)
    small = [say("({})", cell.aside), *cell.notes] if cell.aside else cell.notes
    text += "".join(f"<br><sub>{inline(line)}</sub>" for line in small)
    # A pipe ends the cell even inside a code span.
    return text.replace("|", r"\|")


def _sides(case: CaseReport) -> str:
    """The case's input, then each stage whose output differs or is at fault, with its label."""
    labels = cases.labels(case)
    lines = [_labelled("input", as_text(case.input))]
    if "output" in labels:
        lines.append(_labelled("expected", as_text(labels["output"])))
    for step in cases.steps(case):
        if step.differs or (step.head and step.head.why):
            base, head = _from_where_they_part(_output(step.base), _output(step.head))
            lines += ["", str(say("{}", step.stage))]
            if labels.get(step.stage) not in (None, {}):
                lines.append(_labelled("  expected", as_text(labels[step.stage])))
            if case.base:
                lines.append(_labelled("  base", base))
            lines.append(_labelled("  head", head))
    return "\n".join(lines)


def _output(step: StepReport | None) -> str:
    return as_text(step.output) if step and cases.has_output(step) else f"({cases.outcome(step)})"


def _from_where_they_part(base: str, head: str) -> tuple[str, str]:
    """Skip a common start so long that cutting both outputs would hide their difference."""
    common = len(os.path.commonprefix([base, head]))  # noqa: RUF071 - by character is what is wanted
    if base == head or common < _VALUE_LENGTH * 3 // 4:
        return base, head
    start = common - _VALUE_LENGTH // 4
    return "…" + base[start:], "…" + head[start:]


def _labelled(label: str, value: str) -> str:
    """Wrapped, because a fence scrolls sideways and would hide the end of a long line."""
    margin = " " * 12
    lines = visible(clipped(value, _VALUE_LENGTH)).split("\n")
    pieces = [
        piece for line in lines for piece in textwrap.wrap(line, _VALUE_WIDTH, break_on_hyphens=False) or [""]
    ]
    return label.ljust(len(margin)) + textwrap.indent("\n".join(pieces), margin).removeprefix(margin)
