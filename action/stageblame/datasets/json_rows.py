"""The rows of a JSON Lines or JSON file, each with its line."""

import json
import re
from collections.abc import Iterator

from stageblame.errors import InputError
from stageblame.reading import SKIMMER, BadValue, TooDeep, invalid_json, parse_json
from stageblame.values import Json

_GAP = re.compile(r"[\s,:]*")


def json_lines_rows(text: str, path: str) -> Iterator[tuple[int, Json]]:
    # Not splitlines(), which also splits at characters that a JSON string may hold.
    for line, row in enumerate(text.split("\n"), 1):
        if row.strip():
            try:
                yield line, _row(row, path, line)
            except json.JSONDecodeError as error:
                is_list = text.lstrip().startswith("[")
                fix = "For a list, name the file .json" if is_list else "Write one whole case on each line"
                raise invalid_json(error, fix).at(path, line) from None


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
        whole = SKIMMER.decode(text)
    except json.JSONDecodeError as error:
        several = error.msg == "Extra data"
        fix = "For one case a line, name the file .jsonl" if several else "Correct the syntax"
        raise invalid_json(error, fix).at(path, error.lineno) from None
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
        _, end = SKIMMER.raw_decode(text, gap.end())
        yield gap.end(), end


def _row(text: str, path: str, line: int) -> Json:
    try:
        return parse_json(text)
    except BadValue as error:
        raise error.at(path, line) from None
