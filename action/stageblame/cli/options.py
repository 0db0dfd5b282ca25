"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def config(command: Command) -> Command:
    option = click.option(
        "--config", type=FILE, default="stageblame.toml", show_default=True, help="The config."
    )
    return option(command)


def head(command: Command) -> Command:
    help = "The revision to score.  [default: the working tree]"
    return click.option("--head", metavar="REV", help=help)(command)


def cache(command: Command) -> Command:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option("--cache", type=folder, metavar="DIR", help="[default: your cache folder]")(command)


def revisions(command: Command) -> Command:
    return _together(
        config,
        click.option("--base", metavar="REV", help="[default: the merge base with the default branch]"),
        head,
        click.option("--frozen-only", is_flag=True, help="Skip the integration set."),
    )(command)


def calls(command: Command) -> Command:
    return _together(
        cache,
        click.option(
            "--concurrency",
            type=click.IntRange(1),
            default=64,
            show_default=True,
            metavar="N",
            help="Calls at once.",
        ),
        click.option(
            "--max-calls", type=click.IntRange(0), metavar="N", help="[default: max_calls in [gate]]"
        ),
    )(command)


def json_file(command: Command) -> Command:
    return click.option("--json", "json_file", type=FILE, help="Also write the result as JSON.")(command)


def ledger(command: Command) -> Command:
    help = "Also write what each stage received and emitted."
    return click.option("--ledger", type=FILE, help=help)(command)


def no_redact(command: Command) -> Command:
    help = "Keep e-mail addresses, phone and card numbers and keys."
    return click.option("--no-redact", is_flag=True, help=help)(command)


def report_files(command: Command) -> Command:
    return _together(
        json_file,
        click.option("--markdown", "markdown_file", type=FILE, help="Also write the pull request comment."),
        click.option("--html", "html_file", type=FILE, help="Also write a page with every case."),
    )(command)
