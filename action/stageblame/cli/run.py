from pathlib import Path
from typing import Any

import click

from stageblame.cli import options


@click.command()
@options.config
@options.head
@click.option("--stage", metavar="NAME", help="Run only this stage's frozen set.")
@options.calls
@options.report_files
@options.ledger
def run(
    stage: str | None,
    json_file: Path | None,
    markdown_file: Path | None,
    html_file: Path | None,
    **chosen: Any,
) -> None:
    """Score one revision, and fill the cache."""
    from stageblame.cli.output import EXIT_CODES, deliver
    from stageblame.jobs import run as job
    from stageblame.jobs.options import Options

    report = job.run(Options(**chosen), stage)
    deliver(report, json_file, markdown_file, html_file)
    raise SystemExit(EXIT_CODES[report.verdict])
