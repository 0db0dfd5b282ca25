"""The rows of a JSON Lines or JSON file, each with its line."""

import json
import re
from collections.abc import Iterator

from stageblame.errors import InputError
from stageblame.reading import BadValue, TooDeep, parse_json
from stageblame.values import Json

_GAP = re.compile(r"[\s,:]*")
_SKIMMER = json.JSONDecoder(parse_int=str)
_SYNTAX = "Use double quotes, and no comments or trailing commas"


def json_lines_rows(text: str, path: str) -> Iterator[tuple[int, Json]]:
    # Not splitlines(), which also splits at characters that a JSON string may hold.
    for line, row in enumerate(text.split("\n"), 1):
        if row.strip():
            try:
                yield line, _row(row, path, line)
            except json.JSONDecodeError as error:
                fix = f"Write one whole case on each line. {_SYNTAX}"
                raise InputError(path, line, _invalid(error), fix) from None


def json_rows(text: str, path: str) -> Iterator[tuple[int, Json]]:
    if not text.strip():
        return
    line, counted = 1, 0
    for start, end in _members(text, _start_of_list(text, path)):
        line += text.count("\n", counted, start)
        counted = start
        yield line, _row(text[start:end], path, line)


def _start_of_list(text: str, path: str) -> int:
    try:
        whole = _SKIMMER.decode(text)
    except json.JSONDecodeError as error:
        fix = "For one case a line, name the file .jsonl" if error.msg == "Extra data" else _SYNTAX
        raise InputError(path, error.lineno, _invalid(error), fix) from None
    except RecursionError:
        raise TooDeep().at(path, None) from None
    start = len(text) - len(text.lstrip())
    if isinstance(whole, list):
        return start
    if isinstance(whole, dict) and isinstance(whole.get("cases"), list):
        spans = list(_members(text, start))
        pairs = zip(spans[::2], spans[1::2], strict=True)
        found = [value for key, (value, _) in pairs if json.loads(text[slice(*key)]) == "cases"]
        if len(found) == 1:
            return found[0]
    raise InputError(path, 1, "the file is not a list of cases", 'Write [...] or {"cases": [...]}')


def _members(text: str, opening: int) -> Iterator[tuple[int, int]]:
    """The spans of a valid list's items, or of a valid object's keys and values in turn."""
    end = opening + 1
    while (gap := _GAP.match(text, end)) and text[gap.end()] not in "]}":
        _, end = _SKIMMER.raw_decode(text, gap.end())
        yield gap.end(), end


def _row(text: str, path: str, line: int) -> Json:
    try:
        return parse_json(text)
    except BadValue as error:
        raise error.at(path, line) from None


def _invalid(error: json.JSONDecodeError) -> str:
    return f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
