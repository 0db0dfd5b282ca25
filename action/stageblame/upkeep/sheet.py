"""A table that goes out to a spreadsheet and comes back."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from stageblame.datasets.csv_rows import DELIMITERS, TITLE_LINES, records
from stageblame.datasets.read import MAX_BYTES
from stageblame.errors import InputError
from stageblame.reading import decode
from stageblame.upkeep.saving import save_atomically

# A spreadsheet that expects another delimiter starts a cell after a semicolon, a tab or a line break too.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=[ "]*['=+\-@＝＋－＠])"""


def write_sheet(path: Path, rows: Sequence[Mapping[str, str]]) -> None:
    """The first row's keys are the columns. No cell can become a formula."""
    text = io.StringIO()
    table = [list(rows[0]), *([row[column] for column in rows[0]] for row in rows)]
    csv.writer(text).writerows(
        [re.sub(_CELL_START + _FORMULA, r"\1'", cell) for cell in row] for row in table
    )
    save_atomically(path, "\ufeff" + text.getvalue())  # without the mark, Excel does not read it as UTF-8


def read_sheet(path: Path, columns: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row's line, and its cells in these columns. Other columns are the person's own."""
    text = decode(path.read_bytes(), str(path), MAX_BYTES)
    csv.field_size_limit(MAX_BYTES)
    header_line, delimiter, places = _find_header(text, columns, str(path))
    header, *body = records(text, header_line, delimiter, str(path))
    rows = []
    for line, cells in body:
        if any(cell.strip() for cell in cells[len(header.cells) :]):
            fix = f"Put a cell that holds {delimiter!r} in double quotes"
            raise InputError(str(path), line, "the row has more cells than the header", fix)
        if cells != header.cells:
            cells += [""] * len(header.cells)
            rows.append((line, {column: _restored(cells[place]) for column, place in places.items()}))
    return rows


def _find_header(text: str, columns: Sequence[str], path: str) -> tuple[int, str, dict[str, int]]:
    for line, row in enumerate(text.split("\n", TITLE_LINES)[:TITLE_LINES], 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([row], delimiter=delimiter, skipinitialspace=True))
            names = [_restored(cell).lower() for cell in cells]
            if all(names.count(column.lower()) == 1 for column in columns):
                return line, delimiter, {column: names.index(column.lower()) for column in columns}
    wanted = ", ".join(f"`{column}`" for column in columns)
    raise InputError(
        path, 1, f"no header has the columns {wanted}, once each", "Keep them as they were written"
    )


def _restored(cell: str) -> str:
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1", cell).strip()
