"""Stream the entries of a log: JSON Lines, JSON or CSV, with or without gzip."""

import csv
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

from pydantic_core import from_json

from stageblame.errors import InputError
from stageblame.reading import MEBIBYTE, BadValue, invalid_json, parse_json
from stageblame.report.text import printable
from stageblame.values import Json

MAX_ENTRY = 256 * MEBIBYTE

_GZIP, _PARQUET = b"\x1f\x8b", b"PAR1"
_BETWEEN_ENTRIES = re.compile(r"[\s,\[\]]*")
_OPENS_A_DOCUMENT = re.compile(r"\s*\{(.*[{\[,])?\s*\n")
_RECORD_START = '{"run": '
_SKIMMER = json.JSONDecoder(parse_int=str, parse_float=str)


def read_entries(path: Path, *, quiet: bool = False) -> Iterator[tuple[int, Json]]:
    """Each entry with its line. One that a writer did not finish is skipped, and named unless `quiet`."""
    log = _Log(str(path))
    try:
        with path.open("rb") as file:
            start = file.peek(4)
            if start.startswith(_PARQUET):
                raise InputError(log.path, None, "this is a Parquet file", "Export it as JSON Lines")
            data = gzip.GzipFile(fileobj=file) if start.startswith(_GZIP) else file
            yield from log.entries(io.TextIOWrapper(data, encoding="utf-8-sig"))
    except EOFError:
        log.cut_off.append(log.line + 1)
    except FileNotFoundError:
        raise InputError(log.path, None, "there is no such file", "Correct the path") from None
    except UnicodeDecodeError as error:
        if error.reason != "unexpected end of data":
            raise InputError(log.path, None, "the text is not UTF-8", "Save the file as UTF-8") from None
        log.cut_off.append(log.line + 1)
    except (gzip.BadGzipFile, zlib.error, csv.Error) as error:
        raise InputError(log.path, None, f"the file is damaged: {error}", "Export it again") from None
    except BadValue as error:
        raise error.at(log.path, log.line) from None
    if log.cut_off and not quiet:
        more = f", as were {len(log.cut_off) - 1:,} more" if log.cut_off[1:] else ""
        message = f"{log.path}:{log.cut_off[0]}: the line is cut off, and was skipped{more}."
        print(printable(message), file=sys.stderr)


class _Log:
    def __init__(self, path: str) -> None:
        self.path = path
        self.line = 0
        self.cut_off: list[int] = []

    def entries(self, text: TextIO) -> Iterator[tuple[int, Json]]:
        while (first := text.readline(MEBIBYTE)).isspace():
            self.line += 1
        if first.lstrip().startswith("[") or _OPENS_A_DOCUMENT.fullmatch(first):
            return self._documents(first, text)
        if not first.endswith("\n"):
            first += text.readline(MAX_ENTRY)
        lines = chain([first], iter(lambda: text.readline(MAX_ENTRY), ""))
        is_table = not first.lstrip().startswith("{") and "input" in first and "," in first
        return self._table(lines) if is_table else self._lines(lines)

    def _lines(self, lines: Iterator[str]) -> Iterator[tuple[int, Json]]:
        for line, row in enumerate(lines, self.line + 1):
            self.line = line
            try:
                entries = [from_json(row, allow_inf_nan=False)]
            except ValueError:
                entries = self._salvage(row)
            for entry in entries:
                yield line, entry

    def _salvage(self, row: str) -> list[Json]:
        _check_size(row)
        row = row.strip().removeprefix("\ufeff")  # joined files keep their marks
        # After a full disk, the next record starts where the unfinished one ends.
        before, start, rest = row.rpartition(_RECORD_START)
        if row.startswith("{") and _ends_early(row):
            self.cut_off.append(self.line)
            return []
        if before.startswith("{") and _ends_early(before):
            self.cut_off.append(self.line)
            row = start + rest
        return [_parsed(row)] if row else []

    def _table(self, lines: Iterator[str]) -> Iterator[tuple[int, Json]]:
        csv.field_size_limit(MAX_ENTRY)
        above, reader = self.line, csv.DictReader(lines)
        for row in reader:
            self.line = above + reader.line_num
            if None in row.values():
                self.cut_off.append(self.line)
            else:
                yield self.line, row

    def _documents(self, buffer: str, text: TextIO) -> Iterator[tuple[int, Json]]:
        """The objects of one long list, or indented objects one after another."""
        self.line += 1
        end = 0
        while True:
            gap = _BETWEEN_ENTRIES.match(buffer, end)
            assert gap, "it also matches nothing"
            self.line += gap[0].count("\n")
            start = gap.end()
            try:
                _, end = _SKIMMER.raw_decode(buffer, start)
            except (json.JSONDecodeError, RecursionError):
                buffer, end = buffer[start:], 0
                if _ends_early(buffer) and (more := text.read(max(len(buffer), MEBIBYTE))):
                    _check_size(buffer)
                    buffer += more
                    continue
                return self._end_with(buffer)
            yield self.line, _parsed(buffer[start:end])
            self.line += buffer.count("\n", start, end)

    def _end_with(self, rest: str) -> None:
        if rest and _ends_early(rest):
            self.cut_off.append(self.line)
        elif rest:
            try:
                parse_json(rest)
            except json.JSONDecodeError as error:
                self.line += error.lineno - 1
                raise invalid_json(error) from None


def _ends_early(text: str) -> bool:
    try:
        from_json(text)
    except ValueError as error:
        return str(error).startswith("EOF")
    return False


def _parsed(text: str) -> Json:
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        raise invalid_json(error, "Write one whole record on each line") from None


def _check_size(text: str) -> None:
    if len(text) >= MAX_ENTRY:
        raise BadValue(f"one entry is larger than {MAX_ENTRY // MEBIBYTE} MiB", "Export it as JSON Lines")
