import shlex
import sys
from contextlib import nullcontext
from pathlib import Path

import click

from stageblame.cli import options

STAND_IN_PORT = 8089


@click.command()
@click.argument("example", type=click.Choice(["support", "handoff"]), default="support")
@click.option(
    "--model", metavar="NAME", help="A real model, such as openai:gpt-5-mini.  [default: a stand-in]"
)
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Leave the repository here, to play with.",
)
@options.report_files
def demo(
    example: str,
    model: str | None,
    keep: Path | None,
    json_file: Path | None,
    markdown_file: Path | None,
    html_file: Path | None,
) -> None:
    """Check an example pull request. Needs no key.

    \b
    support  two prompts are edited, and one line does the harm
    handoff  a stage passes its own fixtures, and hurts the next one

    Exits 0 when the check ran, whatever it found.
    """
    from stageblame.cli.output import EXIT_CODES, deliver
    from stageblame.jobs import demo as job

    click.echo(_about(model), err=True)
    with job.workspace(keep) as root, nullcontext() if model else job.stand_in():
        pull_request = job.build_repository(root, example, model or job.STAND_IN)
        click.echo(f'Checking the pull request "{pull_request.title}".\n', err=True)
        report = job.check_pull_request(root, pull_request)
    deliver(report, json_file, markdown_file, html_file)
    if keep:
        click.echo(_how_to_go_on(keep, model, job.CACHE), err=True)
    if report.verdict == "error":
        raise SystemExit(EXIT_CODES["error"])


def _about(model: str | None) -> str:
    if model:
        return f"The cases are synthetic. {model} answers and judges them, in several thousand calls."
    return (
        "The cases are synthetic. The model is a stand-in: a small program that follows its prompt by rule."
    )


def _how_to_go_on(folder: Path, model: str | None, cache: Path) -> str:
    serve = [
        f"{shlex.quote(sys.executable)} -m stageblame.standin --port {STAND_IN_PORT} &",
        f"export OPENAI_BASE_URL=http://127.0.0.1:{STAND_IN_PORT}/v1 OPENAI_API_KEY=unused",
    ]
    commands = [
        f"cd {shlex.quote(str(folder.resolve()))}",
        *([] if model else serve),
        f"{shlex.quote(str(Path(sys.argv[0]).absolute()))} check --cache {cache}",
    ]
    return "\n  ".join(
        ["\nThe repository is kept. Edit a file in its prompts/, then check again:\n", *commands]
    )
