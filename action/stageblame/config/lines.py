"""Where in a TOML file a setting was written, which tomli does not record."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import TypeAlias

import tomli

from stageblame.values import Json

Location: TypeAlias = tuple[str | int, ...]

_LONGEST_STATEMENT = 500


def find_line(text: str, location: Location) -> int | None:
    """The line of a setting, or of the nearest table around it if the setting is absent.

    A setting is in the statement that ends the shortest beginning of the file which holds it.
    """
    lines = text.split("\n")

    def parsed(lengths: Iterable[int]) -> tuple[int, Json]:
        for length in lengths:
            try:
                return length, tomli.loads("\n".join(lines[:length]))
            except tomli.TOMLDecodeError:
                continue
        return 0, {}

    def back_from(length: int) -> tuple[int, Json]:
        return parsed(range(length, max(length - _LONGEST_STATEMENT, 0), -1))

    depth = _depth(back_from(len(lines))[1], location)
    if depth == 0:
        return None
    end = bisect_left(range(len(lines)), depth, key=lambda length: _depth(back_from(length)[1], location))
    start, _ = back_from(end - 1)
    word = re.compile(rf"\b{re.escape(str(location[depth - 1]))}[\"']?\s*=")
    naming = [index for index in range(start, end) if word.search(lines[index])]
    return (naming[0] if len(naming) == 1 else start) + 1


def _depth(value: Json, location: Location) -> int:
    """How many steps of the location exist."""
    for depth, step in enumerate(location):
        if not isinstance(value, list if isinstance(step, int) else dict):
            return depth
        try:
            value = value[step]
        except LookupError:
            return depth
    return len(location)
