import shlex
import sys
from contextlib import nullcontext
from pathlib import Path

import click

from stageblame.cli import options

STAND_IN_PORT = 8089


@click.command()
@click.argument("example", type=click.Choice(["support", "handoff", "marketing"]), default="support")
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
    """Run an example. Needs no key.

    \b
    support    two prompts are edited, and one line does the harm
    handoff    a stage passes its own fixtures, and hurts the next one
    marketing  explain finds the stage at fault in each poor advertisement

    Exits 0 when the example ran, whatever it found.
    """
    from stageblame.cli.output import EXIT_CODES
    from stageblame.jobs import demo as job

    command = "explain" if example == "marketing" else "check"
    if command == "explain" and (markdown_file or html_file):
        raise click.UsageError("The marketing example writes only --json.")
    click.echo(_about(model, command), err=True)
    with job.workspace(keep) as root, nullcontext() if model else job.stand_in():
        if command == "explain":
            measured = _explain(root, model or job.STAND_IN, json_file)
        else:
            measured = _check(root, example, model or job.STAND_IN, json_file, markdown_file, html_file)
    if keep:
        click.echo(_how_to_go_on(keep, model, f"{command} --cache {job.CACHE}"), err=True)
    if not measured:
        raise SystemExit(EXIT_CODES["error"])


def _check(root: Path, example: str, model: str, *files: Path | None) -> bool:
    from stageblame.cli.output import deliver
    from stageblame.jobs import demo as job

    pull_request = job.build_repository(root, example, model)
    click.echo(f'Checking the pull request "{pull_request.title}".\n', err=True)
    report = job.check_pull_request(root, pull_request)
    deliver(report, *files)
    return report.verdict != "error"


def _explain(root: Path, model: str, json_file: Path | None) -> bool:
    from stageblame.cli.output import deliver_explanation
    from stageblame.jobs import demo as job

    job.commit_example(root, "marketing", model)
    click.echo("Turning each brief into an advertisement, and explaining the poor ones.\n", err=True)
    explanation = job.explain_briefs(root)
    deliver_explanation(explanation, json_file)
    if explanation.runs:
        tally = f"{job.count_planted(explanation)} of these {len(explanation.runs)} runs"
        click.echo(f"\nIn {tally}, the stage named is the one that a fault was planted in.", err=True)
    return not explanation.errors


def _about(model: str | None, command: str) -> str:
    if model:
        calls = "several thousand" if command == "check" else "a hundred or more"
        return f"The cases are synthetic. {model} answers and judges them, in {calls} calls."
    return (
        "The cases are synthetic. The model is a stand-in: a small program that follows its prompt by rule."
    )


def _how_to_go_on(folder: Path, model: str | None, arguments: str) -> str:
    serve = [
        f"{shlex.quote(sys.executable)} -m stageblame.standin --port {STAND_IN_PORT} &",
        f"export OPENAI_BASE_URL=http://127.0.0.1:{STAND_IN_PORT}/v1 OPENAI_API_KEY=unused",
    ]
    commands = [
        f"cd {shlex.quote(str(folder.resolve()))}",
        *([] if model else serve),
        f"{shlex.quote(str(Path(sys.argv[0]).absolute()))} {arguments}",
    ]
    return "\n  ".join(
        ["\nThe repository is kept. Edit a file in its prompts/, then run it again:\n", *commands]
    )
