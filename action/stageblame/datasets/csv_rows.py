"""The rows of a CSV file, each with its line, in the shape of their JSON Lines twins."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias

from stageblame.datasets.case import PROPOSED
from stageblame.datasets.csv_cells import Cell, typed_column
from stageblame.errors import InputError
from stageblame.reading import MAX_DEPTH, BadValue, TooDeep, bad_syntax
from stageblame.values import Json

Column: TypeAlias = tuple[str, ...]
"""A header such as `input.account.tier`, split at its dots."""

DELIMITERS = ",;\t|"
TITLE_LINES = 20
_SCORED = ("input", "expect")


class _Record(NamedTuple):
    line: int
    cells: list[str]


def csv_rows(text: str, path: str) -> Iterator[tuple[int, Json]]:
    if not text.strip():
        return
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    header_line, delimiter = find_header(text, path)
    header, *body = records(text, header_line, delimiter, path)
    try:
        columns = _columns(header.cells)
    except BadValue as error:
        raise error.at(path, header.line) from None
    if len(columns) > 1:  # joining two files repeats the header
        body = [record for record in body if record.cells != header.cells]
    for record in body:
        _check_width(record, columns, delimiter, path)
    rows: dict[int, dict[str, Json]] = {record.line: {} for record in body}
    for index, column in columns.items():
        cells = [Cell(line, cells[index] if index < len(cells) else "") for line, cells in body]
        for line, value in _values(column, cells, delimiter, path):
            _place(rows[line], column, value)
    yield from rows.items()


def find_header(text: str, path: str) -> tuple[int, str]:
    """The first line with an input column is the header, and shows which delimiter is in use."""
    for line, row in enumerate(islice(io.StringIO(text), TITLE_LINES), 1):
        splits = {mark: next(csv.reader([row], delimiter=mark, skipinitialspace=True)) for mark in DELIMITERS}
        delimiter = max(splits, key=lambda mark: len(splits[mark]))
        if any(name.partition(".")[0].strip().lower() == "input" for name in splits[delimiter]):
            return line, delimiter
    fix = "Name a column `input`, or one column for each key, such as `input.message`"
    raise bad_syntax(text, 1, "no header has an `input` column", fix).at(path, 1)


def records(text: str, header_line: int, delimiter: str, path: str) -> Iterator[_Record]:
    lines = io.StringIO(text).readlines()[header_line - 1 :]
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=f"{delimiter} " in lines[0])
    line = header_line
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield _Record(line, cells)
            line = header_line + reader.line_num
    except csv.Error as error:
        fix = 'Close each quoted cell, and write a quote inside one as ""'
        raise InputError(path, line, f"not valid CSV: {error}", fix) from None


def _columns(names: list[str]) -> dict[int, Column]:
    columns: dict[int, Column] = {}
    for index, name in enumerate(names):
        if not name.strip():
            continue
        column = _column(name.strip())
        for other in columns.values():
            if column[: len(other)] == other[: len(column)]:
                problem = f"the columns `{'.'.join(other)}` and `{'.'.join(column)}` set the same value"
                raise BadValue(problem, "Keep one of them")
        columns[index] = column
    return columns


def _column(name: str) -> Column:
    head, *keys = (part.strip() for part in name.split("."))
    if head.lower() not in _SCORED:
        if name.lower().startswith(("expect", "input ", "input:", "input/")):
            fix = "Name it like `input.KEY` or `expect.KEY`"
            raise BadValue(f"the column `{name}` would be ignored", fix)
        return (name.lower() if name.lower() in ("id", "critical", "tags") else name,)
    if len(keys) >= MAX_DEPTH:
        raise TooDeep
    if not all(keys):
        raise BadValue(f"the column `{name}` has a blank key", f"Name it like `{head.lower()}.KEY`")
    if not head.islower() and any(key != key.lower() for key in keys):
        fix = f"Write `{head.lower()}` in lower case, and each key as the stage spells it"
        raise BadValue(f"the capitals in `{name}` may or may not belong to the key", fix)
    return head.lower(), *keys


def _check_width(record: _Record, columns: dict[int, Column], delimiter: str, path: str) -> None:
    """A stray or missing delimiter moves a label into the wrong column."""
    last = max(columns)
    if any(cell.strip() for cell in record.cells[last + 1 :]):
        fix = f"Put a cell that holds {delimiter!r} in double quotes, and give every column a name"
        raise InputError(path, record.line, "the row has more cells than the header", fix)
    for index in range(len(record.cells), last + 1):
        if index in columns and columns[index][0] in _SCORED:
            problem = f"the row ends before the column `{'.'.join(columns[index])}`"
            raise InputError(path, record.line, problem, "Give it every cell, or remove it if it is no case")


def _values(column: Column, cells: list[Cell], delimiter: str, path: str) -> Iterator[tuple[int, Json]]:
    filled = [cell for cell in cells if cell.text.strip()]
    if column[0] != "input":
        filled = [Cell(line, text.strip()) for line, text in filled]
    elif len(column) > 1:
        yield from ((line, None) for line, text in cells if not text.strip())
    is_list = column == ("tags",) and any(text[0] == "[" for _, text in filled)
    if column[0] in (*_SCORED, PROPOSED) or is_list:
        yield from typed_column(filled, ".".join(column), path, decimal_comma=delimiter != ",").items()
    else:
        yield from filled


def _place(row: dict[str, Json], column: Column, value: Json) -> None:
    for key in column[:-1]:
        row = row.setdefault(key, {})
    row[column[-1]] = value
