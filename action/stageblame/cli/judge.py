from pathlib import Path
from typing import Any

import click

from stageblame.cli import options

_EXIT_CODES = {"calibrated": 0, "overdue": 0, "failing": 1, "uncalibrated": 2}


@click.group()
def judge() -> None:
    """Check the judge against a person's grades."""


@judge.command()
@click.argument("ledger", type=options.EXISTING_FILE, required=False)
@options.config
@click.option(
    "--size", type=click.IntRange(1), default=40, show_default=True, metavar="N", help="Texts a month."
)
@options.no_redact
@options.calls
def sample(ledger: Path | None, size: int, no_redact: bool, **chosen: Any) -> None:
    """Draw this month's outputs to grade, from the fixtures or a LEDGER."""
    from stageblame.jobs import judge as job
    from stageblame.jobs.options import Options

    added, file = job.sample(Options(**chosen), ledger, size, anonymised=not no_redact)
    _tell(added, f"added to {file.path}", len(file.waiting()))


@judge.command()
@options.config
@click.option(
    "--export", "to_sheet", type=options.FILE, help="Write the ungraded texts to a spreadsheet instead."
)
@click.option(
    "--import", "from_sheet", type=options.EXISTING_FILE, help="Take the grades from that spreadsheet."
)
@click.option(
    "--by",
    type=click.Choice(["person", "model", "synthetic"]),
    default="person",
    show_default=True,
    help="Who or what gave the grades.",
)
def review(config: Path, to_sheet: Path | None, from_sheet: Path | None, by: Any) -> None:
    """Grade the drawn outputs, one key for each dimension."""
    from stageblame.jobs.judge import grades_file
    from stageblame.jobs.options import Options
    from stageblame.upkeep import judge_grades

    if to_sheet and from_sheet:
        raise click.UsageError("Give --export or --import, not both.")
    if to_sheet and to_sheet.exists():
        raise click.UsageError(
            f"{to_sheet} may hold someone's grades. Import it, remove it, or name another."
        )
    file = grades_file(Options(config))
    if to_sheet:
        _tell(judge_grades.export_sheet(file, to_sheet), f"written to {to_sheet}")
        return
    graded = judge_grades.import_sheet(file, from_sheet, by) if from_sheet else judge_grades.review(file, by)
    _tell(graded, f"graded in {file.path}", len(file.waiting()))


@judge.command()
@options.config
@options.head
@click.option("--candidate", metavar="MODEL", help="Compare with this model, or with another config's judge.")
@options.calls
@options.json_file
def calibrate(candidate: str | None, json_file: Path | None, **chosen: Any) -> None:
    """Measure how often the judge agrees with the grades.

    Exits 1 when that is under the minimum, and 2 when it could not measure.
    """
    from stageblame.cli.output import save_json
    from stageblame.jobs import judge as job
    from stageblame.jobs.options import Options
    from stageblame.report.views.terminal import print_calibration

    calibration = job.calibrate(Options(**chosen), candidate)
    print_calibration(calibration)
    save_json(json_file, calibration)
    raise SystemExit(_EXIT_CODES[calibration.judge.status])


def _tell(count: int, done: str, waiting: int = 0) -> None:
    from stageblame.report.figures import counted
    from stageblame.report.text import printable

    left = f" {waiting:,} left to grade with `stageblame judge review`." if waiting else ""
    click.echo(printable(f"{counted(count, 'text')} {done}.{left}"))
