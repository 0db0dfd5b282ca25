import contextlib
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stageblame.cli import options
from stageblame.report.text import listed, printable

if TYPE_CHECKING:
    from stageblame.upkeep.refresh import Refresh


@click.group()
def fixtures() -> None:
    """Draw sets from production, confirm their labels, and find those that have rotted."""


@fixtures.command()
@click.argument("ledger", type=options.EXISTING_FILE)
@click.option("--stage", metavar="NAME", help="Draw this stage's frozen set.")
@click.option("--integration", is_flag=True, help="Draw whole runs, for the integration set.")
@click.option(
    "--size", type=click.IntRange(1), default=100, show_default=True, metavar="N", help="Cases to draw."
)
@click.option("--out", type=options.FILE, required=True, help="A new set, or one to add to.")
@click.option("--seed", type=int, default=0, show_default=True, help="Another gives another sample.")
@click.option("--prune", is_flag=True, help="Drop the file's confirmed cases that are not in the sample.")
@options.no_redact
@options.config
def sample(
    ledger: Path,
    stage: str | None,
    integration: bool,
    size: int,
    out: Path,
    seed: int,
    prune: bool,
    no_redact: bool,
    config: Path,
) -> None:
    """Draw cases from a ledger or a trace export."""
    from stageblame.jobs import fixtures as job

    if (stage is not None) == integration:
        raise click.UsageError("Give either --stage NAME or --integration.")
    refresh = job.sample(
        config, ledger, stage, out, size=size, seed=seed, prune=prune, anonymise=not no_redact
    )
    for title, keys in (("Keys gained", refresh.gained), ("Keys lost", refresh.lost)):
        if keys:
            _say(f"{title} since the old set: {listed(keys, 30)}")
    refresh.save()
    for line in _summary(refresh, size):
        _say(line)


def _summary(refresh: "Refresh", size: int) -> Iterator[str]:
    from stageblame.report.figures import counted

    out = refresh.file.path
    yield f"Wrote {counted(len(refresh.rows), 'case')} to {out}."
    if refresh.drawn < size:
        yield f"The ledger has only {counted(refresh.drawn, 'distinct input')}, not {size:,}."
    if refresh.replaced:
        yield f"Replaced {counted(refresh.replaced, 'personal value')}. Check for names and addresses."
    if refresh.kept:
        yield f"Kept {counted(refresh.kept, 'confirmed case')} from outside the sample, which --prune drops."
    if refresh.pruned:
        yield f"Dropped {counted(refresh.pruned, 'confirmed case')} from outside the sample."
    if waiting := refresh.awaiting_review:
        yield f"Next, confirm {counted(waiting, 'label')}: stageblame fixtures review {shlex.quote(str(out))}"


@fixtures.command()
@click.argument("sets", metavar="[FILE]...", type=options.EXISTING_FILE, nargs=-1)
@click.option("--export", "to_sheet", type=options.FILE, help="Write the proposed labels as CSV instead.")
@click.option(
    "--import", "from_sheet", type=options.EXISTING_FILE, help="Read the answers back from that CSV."
)
@options.config
def review(sets: tuple[Path, ...], to_sheet: Path | None, from_sheet: Path | None, config: Path) -> None:
    """Confirm, edit or skip proposed labels: in these sets, or in all that the config names."""
    from stageblame.jobs.fixtures import configured_sets
    from stageblame.report.figures import counted
    from stageblame.upkeep import labelling
    from stageblame.upkeep.review import Quit

    before = {path: n for path in sets or configured_sets(config) if (n := len(labelling.awaiting(path)))}
    if to_sheet and from_sheet:
        raise click.UsageError("Give --export or --import, not both.")
    if (to_sheet or from_sheet) and len(before) > 1:
        raise click.UsageError(f"A sheet is for one set. Name one of {listed(list(map(str, before)))}.")
    if not before:
        _say("No label awaits review.")
    elif to_sheet:
        if to_sheet.exists():
            raise click.UsageError(
                f"{to_sheet} may hold someone's answers. Import it, remove it, or name another."
            )
        [(path, waiting)] = before.items()
        labelling.export_labels(path, to_sheet)
        _say(f"Wrote {counted(waiting, 'label')} to {to_sheet}.")
        _say("Put y under `ok`, or the right label under `correction`. Then read it back with --import.")
    else:
        with contextlib.suppress(Quit):
            for path in before:
                if from_sheet:
                    labelling.import_labels(path, from_sheet)
                else:
                    labelling.review_on_screen(path)
        for path, waiting in before.items():
            left = len(labelling.awaiting(path))
            _say(f"{path}: {waiting - left:,} confirmed, {left:,} left to review.")


@fixtures.command()
@click.argument("ledger", type=options.EXISTING_FILE)
@options.config
def drift(ledger: Path, config: Path) -> None:
    """Compare each set with what its stage receives now. Exits 1 on rot."""
    from stageblame.jobs import fixtures as job
    from stageblame.report.figures import counted
    from stageblame.report.words.rot import describe

    audits = job.drift(config, ledger)
    for audit in audits:
        records = counted(audit.records, "record")
        compared = f"against {records}" if audit.records else "with no records to compare"
        state = "has rotted" if audit.rot else "shows no rot" if audit.records else "is unchecked"
        _say(f"{audit.stage or 'integration'}: {audit.path} {state}, {compared}")
        for rot in audit.rot:
            _say(f"  - {describe(rot)}")
    if any(audit.rot for audit in audits):
        _say("Refresh a set with `stageblame fixtures sample`.")
        raise SystemExit(1)


def _say(line: str) -> None:
    click.echo(printable(line))
