from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stageblame.cli import options

if TYPE_CHECKING:
    from stageblame.jobs.init import Setup
    from stageblame.upkeep.scaffold.survey import Survey


@click.command()
@options.config
def init(config: Path) -> None:
    """Find your stages, and write a config, starter fixtures and workflows. Overwrites nothing."""
    from stageblame.jobs import init as job
    from stageblame.report.text import printable

    for line in _summary(job.init(config), config):
        click.echo(printable(line))


def _summary(setup: "Setup", config: Path) -> Iterator[str]:
    if setup.found:
        yield from _stages(setup.found)
    yield from (f"Wrote {file}" for file in setup.written)
    yield from (f"Kept  {file}, which was already there" for file in setup.kept)
    if steps := list(_left_to_do(setup, config)):
        yield ""
        yield "Left to fill in:"
        yield from (f"  {number}. {step}" for number, step in enumerate(steps, 1))
    option = "" if config == Path("stageblame.toml") else f" --config {config}"
    yield ""
    yield f"For a first verdict: export your model's key, edit a prompt, and run `stageblame check{option}`."


def _stages(found: "Survey") -> Iterator[str]:
    from stageblame.upkeep.scaffold.files import EXAMPLE

    if EXAMPLE in found.stages:
        yield "Found no prompt file or model call that can run as it is, so the config has an example stage."
    yield "Stages:"
    width = max(len(stage.name) for stage in found.stages)
    for stage in found.stages:
        source = stage.settings.get("python") or stage.settings["prompt"]
        left_off = f"  (left off: {stage.obstacle})" if stage.obstacle else ""
        yield f"  {stage.name:{width}}  {source}{left_off}"
    yield ""


def _left_to_do(setup: "Setup", config: Path) -> Iterator[str]:
    from stageblame.upkeep.scaffold.files import FOLDER

    if setup.found:
        yield f"In {config}, remove what is not a stage and settle each TODO."
        yield f'In {config.parent / FOLDER}/, write real cases, each with an "expect".'
    if any(file.suffix == ".yml" for file in setup.written):
        yield "In the workflows, replace OWNER with the account that hosts stageblame."
        yield "On GitHub, add your model's key as a secret, and make `stageblame` a required check."
