"""Find the grades in whatever a judge wrote around them."""

import json
import re
from collections.abc import Collection

from stageblame.scoring.rubric import score_of
from stageblame.values import Json

_DECODER = json.JSONDecoder(strict=False)
_OBJECT = re.compile(r'\{\s*"')
_MARKS = r"""[ \t*_`"']*"""
# The name must start its clause, or "fit" would be found in "brand fit".
_CLAUSE_START = r"(?:^|\W\W|[^\w ])_{0,2}"
# The number must end its clause: "accuracy: 2 facts are wrong" and "accuracy: 4/10" are not grades.
_GRADE = (
    rf"{_MARKS}[:=|]{_MARKS}(\d+(?:\.\d+)?){_MARKS}(?:(?:/ ?|out of )5{_MARKS})?"
    r"(?=\r?$|[}|(]|[,.;](?!\d)|[-–—] \D)"
)


def read_scores(reply: str, dimensions: Collection[str]) -> dict[str, float] | None:
    """The last grades stand, since earlier ones may be drafts or quotations. None unless all are usable."""
    answer = reply.rpartition("</think>")[2]
    if "<think>" in answer:
        return None
    grades, end = _last_object(answer, dimensions)
    if None not in (written := _written(answer[end:], dimensions)).values():
        grades = written
    scores = {name: score for name in dimensions if (score := score_of(grades.get(name))) is not None}
    return scores if len(scores) == len(dimensions) else None


def _last_object(text: str, dimensions: Collection[str]) -> tuple[dict[str, Json], int]:
    """The grades of the last JSON object that names a dimension, and where it ends."""
    for opening in reversed(list(_OBJECT.finditer(text))):
        try:
            members, end = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        by_key = {_plain(key): value for key, value in members.items()}
        grades = {name: _number_in(by_key[_plain(name)]) for name in dimensions if _plain(name) in by_key}
        if any(score_of(grade) is not None or isinstance(grade, int) for grade in grades.values()):
            return grades, end
    return {}, 0


def _written(text: str, dimensions: Collection[str]) -> dict[str, Json]:
    """Grades in prose, lists or tables, such as `**Brand fit**: 4/5`."""
    grades = {}
    for name in dimensions:
        spelling = "[ _-]".join(map(re.escape, _plain(name).split()))
        found = re.findall(_CLAUSE_START + spelling + _GRADE, text, re.IGNORECASE | re.MULTILINE)
        grades[name] = found[-1] if found else None
    return grades


def _plain(name: str) -> str:
    return re.sub(r"[\s_*-]+", " ", name).strip().lower()


def _number_in(value: Json) -> Json:
    if isinstance(value, dict):
        value = value.get("grade", value.get("score"))
    return value.strip("* ").removesuffix("/5") if isinstance(value, str) else value
