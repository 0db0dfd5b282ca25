"""A fault in the config, before its line is known."""

from typing import NamedTuple

from stageblame.config.lines import Location, find_line
from stageblame.errors import InputError


class Problem(NamedTuple):
    location: Location
    what: str
    fix: str

    def in_file(self, text: str, path: str) -> InputError:
        return InputError(path, find_line(text, self.location), self.what, self.fix)
