from pathlib import Path
from typing import Any

import click

from stageblame.cli import options


@click.command()
@options.config
@options.head
@click.option(
    "--evidence",
    type=click.Choice(["self-grades", "labels", "replay"]),
    multiple=True,
    help="Use only this. Repeat it to try several, in your order.  [default: all three, cheapest first]",
)
@click.option(
    "--below",
    type=click.IntRange(1, 100),
    default=50,
    show_default=True,
    metavar="POINTS",
    help="A run is low when it scores under this, on any dimension.",
)
@click.option(
    "--ledger",
    type=options.EXISTING_FILE,
    help="Explain these recorded runs, not the integration set.",
)
@click.option(
    "--judge", is_flag=True, help="Have the judge grade the ledger's runs that have no final grade."
)
@options.calls
@options.json_file
def explain(
    evidence: tuple[Any, ...],
    below: int,
    ledger: Path | None,
    judge: bool,
    json_file: Path | None,
    **chosen: Any,
) -> None:
    """Name the stage at fault in each low-scoring run.

    Exits 0 whatever it finds, and 2 when it could not measure.
    """
    from stageblame.cli.output import EXIT_CODES, deliver_explanation
    from stageblame.jobs import explain as job
    from stageblame.jobs.options import Options

    if judge and not ledger:
        raise click.UsageError("--judge goes with --ledger FILE.")
    if ledger and set(evidence) - {"self-grades"}:
        raise click.UsageError("A ledger has no labels and is not replayed. Leave out --evidence.")
    if ledger:
        explanation = job.explain_ledger(Options(**chosen), ledger, below / 100, judge=judge)
    else:
        kinds = list(dict.fromkeys(evidence)) or job.CHEAPEST_FIRST
        explanation = job.explain(Options(**chosen), kinds, below / 100)
    deliver_explanation(explanation, json_file)
    if explanation.errors:
        raise SystemExit(EXIT_CODES["error"])
