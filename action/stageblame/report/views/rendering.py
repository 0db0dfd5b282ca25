"""Jinja, set up for the templates beside this file."""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined

from stageblame.report.cells import Table
from stageblame.report.words.sections import Command


def environment(*, autoescape: bool, **filters: Callable[..., object]) -> Environment:
    jinja = Environment(
        loader=PackageLoader("stageblame.report.views"),
        autoescape=autoescape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(filters)
    jinja.tests["table"] = lambda item: isinstance(item, Table)
    jinja.tests["command"] = lambda item: isinstance(item, Command)
    return jinja
