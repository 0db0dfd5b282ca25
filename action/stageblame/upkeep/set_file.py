"""Rewrite a fixtures file in its own format, and leave alone what did not change."""

import codecs
import csv
import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import yaml

from stageblame.datasets.case import PROPOSED, Case
from stageblame.datasets.csv_rows import find_header
from stageblame.datasets.read import MAX_BYTES, read_cases, read_rows
from stageblame.errors import InputError
from stageblame.reading import decode
from stageblame.upkeep.saving import save_atomically
from stageblame.values import Json, as_text

Row: TypeAlias = dict[str, Json]

_PLAIN_CELL = re.compile(r"(?!(true|false|null)\s*$)[^\W\d_][^\r\x00]*(?<!\s)", re.IGNORECASE)


class SetFile:
    """It need not exist yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._data = path.read_bytes() if path.exists() else b""
        written = [row for _, row in read_rows(self._data, str(path))]
        self.cases: Sequence[Case] = read_cases(self._data, str(path)) if written else ()
        self.rows: Mapping[str, Row] = {case.id: row for case, row in zip(self.cases, written, strict=True)}

    def save(self, rows: Mapping[str, Row]) -> None:
        """Cases that the file has keep their places, and the others follow."""
        rows = {id: rows[id] for id in (*self.rows, *rows) if id in rows}
        if any("id" in row for row in rows.values()):
            rows = {id: {"id": id} | row for id, row in rows.items()}
        text = self._render(decode(self._data, str(self.path), MAX_BYTES), rows)
        self._check_reads_back(text, rows)
        if self._data.split(b"\n", 1)[0].endswith(b"\r"):
            text = text.replace("\n", "\r\n")
        save_atomically(self.path, "\ufeff" + text if self._data.startswith(codecs.BOM_UTF8) else text)

    def _render(self, text: str, rows: Mapping[str, Row]) -> str:
        match self.path.suffix.lower():
            case ".json":
                old = json.loads(text.strip() or "[]")
                new = old | {"cases": [*rows.values()]} if isinstance(old, dict) else [*rows.values()]
                return json.dumps(new, indent=2, ensure_ascii=False) + "\n"
            case ".csv" | ".tsv":
                return _table(text, [*rows.values()], self.path)
            case ".yaml" | ".yml":
                return self._splice(text, rows, _yaml_item)
        return self._splice(text, rows, lambda row, _: [json.dumps(row, ensure_ascii=False)])

    def _splice(
        self, text: str, rows: Mapping[str, Row], write: Callable[[Row, list[str]], list[str]]
    ) -> str:
        """`write` gets a case, and the lines that it replaces or else the last case's first line."""
        lines = text.removesuffix("\n").split("\n") if text.strip() else []
        places = {case.id: _extent(lines, (case.line or 1) - 1) for case in self.cases}
        last = next(reversed(places.values()), slice(len(lines), len(lines)))
        added = (write(row, lines[last][:1]) for id, row in rows.items() if id not in places)
        lines[last.stop : last.stop] = [line for case in added for line in case]
        for id, place in reversed(places.items()):
            if rows.get(id) != self.rows[id]:
                lines[place] = write(rows[id], lines[place]) if id in rows else []
        return "\n".join(lines) + "\n"

    def _check_reads_back(self, text: str, rows: Mapping[str, Row]) -> None:
        try:
            again = [_meaning(case) for case in read_cases(text.encode(), str(self.path))]
        except InputError:
            again = []
        meant = read_cases(json.dumps([*rows.values()]).encode(), "new.json")
        if again != [_meaning(case) for case in meant]:
            problem = "the cases cannot be written in this file's layout without loss, so it is unchanged"
            raise InputError(str(self.path), None, problem, "Keep the set in a .jsonl file")


def _meaning(case: Case) -> Json:
    return case, case.awaits_review, {key: as_text(value) for key, value in case.extra.items()}


def _extent(lines: list[str], start: int) -> slice:
    """A case's lines. In YAML it runs on for as long as they are indented beyond its dash."""
    if start and lines[start - 1].strip() == "-":
        start -= 1
    end = start + 1
    if lines[start].lstrip().startswith("-"):
        for number in range(end, len(lines)):
            if _indent(lines[number]) > _indent(lines[start]) and lines[number].strip():
                end = number + 1
            elif lines[number].strip()[:1] not in ("", "#"):
                break
    return slice(start, end)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


class _Dumper(yaml.SafeDumper):
    """Also quotes the text that our reader, unlike PyYAML's, takes for a number."""

    def ignore_aliases(self, data: Json) -> bool:
        return True


_Dumper.add_implicit_resolver("!number", re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?$"), list("-+.0123456789"))


def _yaml_item(row: Row, old: list[str]) -> list[str]:
    margin = " " * _indent(old[0]) if old else ""
    block = yaml.dump([row], Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20)
    comments = re.findall(r"(?m)(?:^| )(#.*)$", "\n".join(old)) if old[1:] else []
    kept = [comment for comment in comments if comment.rstrip("'\"") not in block]
    return [margin + line for line in (*kept, *block.removesuffix("\n").split("\n"))]


def _table(text: str, rows: list[Row], path: Path) -> str:
    usual = "\t" if path.suffix == ".tsv" else ","
    line, delimiter = find_header(text, str(path)) if text.strip() else (1, usual)
    columns: dict[str, list[str]] = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        if key in ("input", "expect", PROPOSED):
            columns |= _typed_columns(key, rows)
        else:
            columns[key] = [_untyped_cell(key, row.get(key)) for row in rows]
    table = io.StringIO()
    writer = csv.writer(table, delimiter=delimiter, lineterminator="\n")
    writer.writerows([columns, *zip(*columns.values(), strict=True)])
    return "\n".join([*text.split("\n")[: line - 1], table.getvalue()])


def _typed_columns(key: str, rows: list[Row]) -> dict[str, list[str]]:
    """A column for each key of the objects where the reader would put them together again."""
    values = [row[key] for row in rows if key in row]
    if key != PROPOSED and all(isinstance(value, dict) and value for value in values):
        names = list(dict.fromkeys(name for value in values for name in value))
        is_even = key == "expect" or all(list(value) == names for value in values)
        if is_even and all(re.fullmatch(r"[\w-]+", name) for name in names):
            return {f"{key}.{name}": _cells([row.get(key, {}) for row in rows], name) for name in names}
    return {key: _cells(rows, key)}


def _cells(objects: list[Row], key: str) -> list[str]:
    """If any text could pass for another type or a formula, the whole column is written as JSON."""
    values = [each[key] for each in objects if each.get(key) is not None]
    is_plain = all(isinstance(value, str) and _PLAIN_CELL.fullmatch(value) for value in values)
    write = as_text if is_plain else json.JSONEncoder(ensure_ascii=False).encode
    return [write(each[key]) if key in each else "" for each in objects]


def _untyped_cell(key: str, value: Json) -> str:
    if key == "tags" and isinstance(value, list):
        return ", ".join(map(as_text, value))
    return "" if value is None else as_text(value)
