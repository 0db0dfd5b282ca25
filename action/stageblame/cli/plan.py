from pathlib import Path
from typing import Any

import click

from stageblame.cli import options


@click.command()
@options.revisions
@options.cache
@options.json_file
def plan(json_file: Path | None, **chosen: Any) -> None:
    """Show what a change touches, and why. Calls no model."""
    from stageblame.cli.output import save_json
    from stageblame.jobs import plan as job
    from stageblame.jobs.options import Options
    from stageblame.report.views.terminal import print_plan

    planned = job.plan(Options(**chosen))
    print_plan(planned)
    save_json(json_file, planned)
