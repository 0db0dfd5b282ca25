"""Show a report, and save it where asked."""

from pathlib import Path

import click

from stageblame.report.explanation import Explanation
from stageblame.report.model import Report
from stageblame.report.text import inert, visible
from stageblame.report.views.terminal import print_explanation, print_report

EXIT_CODES = {"pass": 0, "inconclusive": 0, "regression": 1, "error": 2}


def deliver(
    report: Report, json_file: Path | None, markdown_file: Path | None, html_file: Path | None
) -> None:
    print_report(report)
    if json_file:
        save(json_file, report.model_dump_json(indent=2) + "\n")
    if markdown_file:
        from stageblame.report.views.markdown import render_markdown

        save(markdown_file, render_markdown(report))
    if html_file:
        from stageblame.report.views.html import render_html

        save(html_file, render_html(report))
    _print_errors(report.errors)


def deliver_explanation(explanation: Explanation, json_file: Path | None) -> None:
    print_explanation(explanation)
    if json_file:
        save(json_file, explanation.model_dump_json(indent=2) + "\n")
    _print_errors(explanation.errors)


def _print_errors(errors: list[str]) -> None:
    for error in errors:
        click.echo(inert(visible(f"Error: {error}")), err=True)


def save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
