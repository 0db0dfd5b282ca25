"""Where in a TOML file a setting was written, which tomli does not record."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import TypeAlias

import tomli

from stageblame.values import Json

Location: TypeAlias = tuple[str | int, ...]

_TOKEN = re.compile(
    "|".join(
        [
            r'"""(?:\\.|[^\\])*?"{3,5}',
            r"'''.*?'{3,5}",
            r'"(?:\\.|[^\\"])*"',
            r"'[^']*'",
            r"#[^\n]*",
            r"[][{}\n]",
        ]
    ),
    re.DOTALL,
)


def find_line(text: str, location: Location) -> int | None:
    """The line of a setting in valid TOML, or of the nearest table around it if the setting is absent.

    A setting is in the last statement of the shortest beginning of the file that holds it.
    """
    depth = _depth(tomli.loads(text), location)
    if depth == 0:
        return None
    ends = [0, *_statement_ends(text), len(text)]
    index = bisect_left(ends, depth, key=lambda end: _depth(tomli.loads(text[:end]), location))
    start, end = ends[index - 1], ends[index]
    key = re.compile(rf"\b{re.escape(str(location[depth - 1]))}[\"']?\s*=")
    mentions = [found.start() for found in key.finditer(text, start, end)]
    return text.count("\n", 0, mentions[0] if len(mentions) == 1 else start) + 1


def _statement_ends(text: str) -> Iterator[int]:
    """Just after each line break that is outside strings and brackets."""
    open_brackets = 0
    for token in _TOKEN.finditer(text):
        open_brackets += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "\n" and not open_brackets:
            yield token.end()


def _depth(value: Json, location: Location) -> int:
    """How many steps of the location exist."""
    for depth, step in enumerate(location):
        try:
            value = value[step]
        except (LookupError, TypeError):
            return depth
    return len(location)
