"""Show a report, and save it where asked."""

from pathlib import Path

import click

from stageblame.report.explanation import Explanation
from stageblame.report.model import Part, Report
from stageblame.report.text import printable
from stageblame.report.views.terminal import print_explanation, print_report

EXIT_CODES = {"pass": 0, "inconclusive": 0, "regression": 1, "error": 2}


def deliver(
    report: Report, json_file: Path | None, markdown_file: Path | None, html_file: Path | None
) -> None:
    print_report(report)
    save_json(json_file, report)
    if markdown_file:
        from stageblame.report.views.markdown import render_markdown

        _save(markdown_file, render_markdown(report))
    if html_file:
        from stageblame.report.views.html import render_html

        _save(html_file, render_html(report))
    _print_errors(report.errors)


def deliver_explanation(explanation: Explanation, json_file: Path | None) -> None:
    print_explanation(explanation)
    save_json(json_file, explanation)
    _print_errors(explanation.errors)


def save_json(path: Path | None, result: Part) -> None:
    if path:
        _save(path, result.model_dump_json(indent=2) + "\n")


def _print_errors(errors: list[str]) -> None:
    for error in errors:
        click.echo(printable(f"Error: {error}"), err=True)


def _save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
