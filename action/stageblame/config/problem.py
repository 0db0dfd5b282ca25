"""A fault in the config, before its line is known."""

from typing import NamedTuple

from stageblame.config.lines import Location


class Problem(NamedTuple):
    location: Location
    what: str
    fix: str
