"""Give a CSV column's cells their types.

A column is typed as a whole, so that the message "42" and the postcode 12345 stay text among their like.
"""

import json
import re
from typing import NamedTuple

from stageblame.errors import InputError
from stageblame.reading import BadValue, parse_json
from stageblame.values import Json

_TEXT = object()
_JSON_START = re.compile(r'[\[{"]|-?[0-9]|(true|false|null)$')
_STRUCTURE = re.compile(r"""\s*(\{\s*["'“]|\[\s*["'“{])""")
_WRITTEN_NUMBER = re.compile(r"-?(\d+|\d{1,3}([,.' \xa0\u202f]\d{3})+)([.,]\d+)?")
_DECIMAL_COMMA = re.compile(r"-?(0|[1-9]\d*)(,\d+)?")
_ZERO_PADDED = re.compile(r"[+0][0-9]+")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


class Cell(NamedTuple):
    line: int
    text: str


def typed_column(cells: list[Cell], name: str, path: str, *, decimal_comma: bool) -> dict[int, Json]:
    """The value on each line. `decimal_comma` says that the file's delimiter leaves room for one."""
    numbers = [Cell(line, text.strip()) for line, text in cells if text.strip() != "null"]
    has_comma = any("," in text for _, text in numbers)
    if has_comma and all(_WRITTEN_NUMBER.fullmatch(text) for _, text in numbers):
        _check_decimal_commas(numbers, name, path, allowed=decimal_comma)
        cells = [Cell(line, text.replace(",", ".")) for line, text in cells]
    values = {cell.line: _parse(cell, name, path) for cell in cells}
    if not any(value is _TEXT for value in values.values()):
        return values
    _check_not_mixed(cells, values, name, path)
    return {line: values[line] if _is_json_among_text(values[line]) else text for line, text in cells}


def _check_decimal_commas(numbers: list[Cell], name: str, path: str, *, allowed: bool) -> None:
    with_comma = [cell for cell in numbers if "," in cell.text]
    settled = not all(_MAYBE_THOUSANDS.fullmatch(text) for _, text in with_comma)
    if not (allowed and settled and all(_DECIMAL_COMMA.fullmatch(text) for _, text in numbers)):
        line, text = with_comma[0]
        fix = "Write a number like 1234.5, or text as a JSON string"
        raise InputError(path, line, f"`{text}` in `{name}` can be read in more than one way", fix)


def _check_not_mixed(cells: list[Cell], values: dict[int, Json], name: str, path: str) -> None:
    """One `n/a` must not quietly turn a column of numbers into text. Codes such as 01234 do show it to be."""
    texts = [cell for cell in cells if values[cell.line] is _TEXT]
    typed = sum(isinstance(value, int | float) for value in values.values())
    if typed > len(texts) and not any(_ZERO_PADDED.fullmatch(text) for _, text in texts):
        problem = f"`{texts[0].text[:40]}` in `{name}` is text, among numbers or booleans"
        fix = 'Leave it empty, or write each cell that is text as a JSON string, such as """n/a"""'
        raise InputError(path, texts[0].line, problem, fix)


def _parse(cell: Cell, name: str, path: str) -> Json:
    text = cell.text.strip()
    if text.lower() in ("true", "false"):  # spreadsheets write TRUE, and pandas True
        return text.lower() == "true"
    try:
        return parse_json(text) if _JSON_START.match(text) else _TEXT
    except json.JSONDecodeError as error:
        if not _STRUCTURE.match(text):
            return _TEXT
        problem = f"the cell in `{name}` is not valid JSON at character {error.pos + 1}: {error.msg}"
        fix = "Use straight double quotes, and close each bracket"
        raise InputError(path, cell.line, problem, fix) from None
    except BadValue as error:
        if text[0] not in "[{":
            return _TEXT
        raise error.at(path, cell.line) from None


def _is_json_among_text(value: Json) -> bool:
    return value is None or value == "" or isinstance(value, dict | list)
