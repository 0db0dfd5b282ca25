"""The file of graded texts, against which the judge is calibrated."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from stageblame.datasets.json_rows import json_lines_rows
from stageblame.datasets.read import MAX_BYTES
from stageblame.errors import InputError
from stageblame.ledger import rubric_hash
from stageblame.reading import BadValue, decode, suggest
from stageblame.values import Json, as_text

Grader: TypeAlias = Literal["person", "model", "synthetic"]

GRADERS: tuple[Grader, ...] = get_args(Grader)
"""The most credible first."""

_KEYS = ("id", "month", "by", "grades", "rubric", "stage", "input", "expect", "output", "note")
_MONTH = re.compile(r"\d{4}-(0[1-9]|1[0-2])")


@dataclass(frozen=True)
class GradedText:
    id: str
    month: str
    """When it was drawn, as YYYY-MM."""
    rubric: str
    """The hash of the rubric that it is graded on."""
    input: Json
    expect: Json
    output: Json
    stage: str | None = None
    by: Grader | None = None
    grades: Mapping[str, int] | None = None
    """From 1 to 5 on each dimension, or None while the text waits to be graded."""
    note: Json = field(default=None, compare=False)

    def row(self) -> dict[str, Json]:
        values = {key: getattr(self, key) for key in _KEYS}
        return {key: value for key, value in values.items() if value is not None or key == "output"}


def read_graded(data: bytes, path: str, dimensions: Mapping[str, str]) -> tuple[GradedText, ...]:
    content = decode(data, path, MAX_BYTES)
    if content.lstrip().startswith("["):
        raise InputError(path, 1, "the file is a JSON list", "Write one whole text on each line")
    texts = []
    lines: dict[str, int] = {}
    for line, row in json_lines_rows(content, path):
        try:
            texts.append(text := _text(row, dimensions))
        except BadValue as error:
            raise error.at(path, line) from None
        if (first := lines.setdefault(text.id, line)) != line:
            problem = f"the id `{text.id}` is repeated from line {first}"
            raise InputError(path, line, problem, "Remove one of them, or give each its own id")
    return tuple(texts)


def read_grades(written: Mapping[str, Json], dimensions: Collection[str]) -> dict[str, int]:
    for name in written:
        if name not in dimensions:
            raise BadValue(f"the rubric has no dimension `{name}`", suggest(name, dimensions))
    return {name: _grade(name, written.get(name)) for name in dimensions}


def _grade(dimension: str, value: Json) -> int:
    text = "" if value is None else as_text(value).strip()
    with suppress(ValueError):
        if (grade := float(text.replace(",", "."))) in range(1, 6):
            return int(grade)
    problem = f"`{dimension}` has the grade `{text[:40]}`" if text else f"`{dimension}` has no grade"
    raise BadValue(problem, "Give it a whole number from 1 to 5")


def _text(row: Json, dimensions: Mapping[str, str]) -> GradedText:
    if not isinstance(row, dict):
        raise BadValue("a graded text must be an object", 'Write it as {"id": ..., "month": ..., ...}')
    for key in row:
        if key not in _KEYS:
            raise BadValue(f"the key `{key}` is unknown", suggest(key, _KEYS))
    for key in ("id", "month", "output"):
        if key not in row:
            raise BadValue(f"the text has no `{key}`", "Add it")
    if not _MONTH.fullmatch(month := as_text(row["month"]).strip()):
        raise BadValue(f"`month` is `{month[:40]}`", "Write it as YYYY-MM")
    rubric = as_text(row.get("rubric") or rubric_hash(dimensions)).strip()
    grades = row.get("grades") or None
    if grades and not isinstance(grades, dict):
        raise BadValue("`grades` is not an object", 'Write it as {"DIMENSION": GRADE, ...}')
    return GradedText(
        id=as_text(row["id"]).strip(),
        month=month,
        rubric=rubric,
        input=row.get("input"),
        expect=row.get("expect"),
        output=row["output"],
        stage=row.get("stage") and as_text(row["stage"]),
        by=_grader(row.get("by")) if grades else None,
        grades=grades and read_grades(grades, dimensions if rubric == rubric_hash(dimensions) else grades),
        note=row.get("note"),
    )


def _grader(value: Json) -> Grader:
    """There is no default, so that nothing passes for a person's grade unless it says so."""
    for grader in GRADERS:
        if as_text(value).strip().lower() == grader:
            return grader
    raise BadValue("`by` does not say who or what gave the grades", "Write `person`, `model` or `synthetic`")
