from pathlib import Path
from typing import Any

import click

from stageblame.cli import options


def _shard(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    from stageblame.jobs.options import parse_shard

    try:
        return None if text is None else parse_shard(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@options.revisions
@options.calls
@click.option(
    "--shard", metavar="I/N", callback=_shard, help="Only fill the cache, for this part of the cases."
)
@options.report_files
@options.ledger
def check(json_file: Path | None, markdown_file: Path | None, html_file: Path | None, **chosen: Any) -> None:
    """Measure the touched stages, and blame the one that got worse."""
    from stageblame.cli.output import EXIT_CODES, deliver
    from stageblame.jobs import check as job
    from stageblame.jobs.options import Options

    if chosen["shard"]:
        usage = job.fill_shard(Options(**chosen))
        click.echo(
            f"The shard is in the cache, after {usage.model_calls + usage.code_calls:,} calls. "
            "Run `stageblame check` without --shard for the verdict."
        )
        return
    report = job.check(Options(**chosen))
    deliver(report, json_file, markdown_file, html_file)
    if chosen["ledger"] and not any(stage.frozen or stage.in_chain for stage in report.stages):
        click.echo(
            "Nothing was run, so there is no new ledger. `stageblame run` always writes one.", err=True
        )
    raise SystemExit(EXIT_CODES[report.verdict])
