"""Read a fixtures file, in any of its formats."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from stageblame.datasets.case import Case
from stageblame.datasets.csv_rows import csv_rows
from stageblame.datasets.json_rows import json_lines_rows, json_rows
from stageblame.errors import InputError
from stageblame.reading import MEBIBYTE, BadValue, decode, nearest
from stageblame.values import Json, as_text, digest

MAX_BYTES = 256 * MEBIBYTE

_KEYS = ("id", "input", "expect", "critical", "tags")
_FLAGS = dict.fromkeys(("true", "yes", "y", "on", "1", "x"), True) | dict.fromkeys(
    ("false", "no", "n", "off", "0", "", "null"), False
)


def read_cases(data: bytes, path: str) -> tuple[Case, ...]:
    rows = list(read_rows(data, path))
    if not rows:
        raise InputError(path, 1, "the set has no cases", "Add one, or take the set out of the config")
    named = any(isinstance(row, dict) and "id" in row for _, row in rows)
    unnamed: Counter[str] = Counter()
    cases: dict[str, Case] = {}
    for line, row in rows:
        try:
            _check_keys(row)
            case = _case(row, _given_id(row) if named else _derived_id(row["input"], unnamed), line)
        except BadValue as error:
            raise error.at(path, line) from None
        if (first := cases.setdefault(case.id, case)) is not case:
            problem = f"the id `{case.id}` is repeated from line {first.line}"
            raise InputError(path, line, problem, "Give each case its own id")
    return tuple(cases.values())


def read_rows(data: bytes, path: str) -> Iterator[tuple[int, Json]]:
    """Each case as it is written, with its line."""
    match PurePosixPath(path).suffix.lower():
        case ".jsonl" | ".ndjson":
            rows_of = json_lines_rows
        case ".json":
            rows_of = json_rows
        case ".csv" | ".tsv":
            rows_of = csv_rows
        case ".yaml" | ".yml":
            from stageblame.datasets.yaml_rows import yaml_rows  # PyYAML is slow to import

            rows_of = yaml_rows
        case _:
            fix = "Save it as .jsonl, .json, .yaml or .csv"
            raise InputError(path, None, "the file's name does not give a known format", fix)
    return rows_of(decode(data, path, MAX_BYTES), path)


def _check_keys(row: Json) -> None:
    if not isinstance(row, dict):
        raise BadValue("a case must be an object", 'Write it as {"id": ..., "input": ..., "expect": ...}')
    for key in row:
        if key not in _KEYS and (meant := _meant_by(key)) and meant not in row:
            fix = f"Change it to `{meant}`, or to something unlike it if it is only a note"
            raise BadValue(f"`{key}` would be ignored, but looks like `{meant}`", fix)
    if "input" not in row:
        raise BadValue("the case has no `input`", "Put what the stage receives under `input`")


@cache
def _meant_by(key: str) -> str | None:
    word = key.strip().lower().partition(".")[0]
    if word.startswith("expect") or word == "except":
        return "expect"
    return nearest(word, _KEYS, cutoff=0.8)


def _given_id(row: dict[str, Json]) -> str:
    match row.get("id"):
        case str(text) if text.strip():
            return text.strip()
        case int(number) | float(number) if not isinstance(number, bool) and number == int(number):
            return str(int(number))
        case None | str():
            raise BadValue("the case has no `id`", "Give it one that no other case has")
    raise BadValue("`id` is neither text nor a whole number", "Put it in quotes")


def _derived_id(input: Json, seen: Counter[str]) -> str:
    """Taken from the input, so that it survives sorting the file or adding to it."""
    name = digest(input)[:8]
    seen[name] += 1
    return name if seen[name] == 1 else f"{name}-{seen[name]}"


def _case(row: dict[str, Json], id: str, line: int) -> Case:
    return Case(
        id=id,
        input=row["input"],
        expect=row.get("expect"),
        critical="critical" in row and _flag(row["critical"]),
        tags=_tags(row.get("tags")),
        extra={key: value for key, value in row.items() if key not in _KEYS},
        line=line,
    )


def _flag(value: Json) -> bool:
    text = as_text(value).strip()
    if text.lower() not in _FLAGS:
        raise BadValue(f"`critical` is `{text[:40]}`", "Write true or false")
    return _FLAGS[text.lower()]


def _tags(value: Json) -> tuple[str, ...]:
    if value is None:
        return ()
    if isinstance(value, str):
        value = value.replace(";", ",").split(",")
    tags = value if isinstance(value, list) else [value]
    if any(isinstance(tag, dict | list) for tag in tags):
        raise BadValue("`tags` is not a list of words", 'Write it as ["first", "second"]')
    return tuple(filter(None, (as_text(tag).strip() for tag in tags)))
