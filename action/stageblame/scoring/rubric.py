"""The scale and the wording that the judge shares with stages that grade themselves."""

import json
import re
from collections.abc import Mapping

from stageblame.scoring.fields import is_number
from stageblame.values import Json, as_text

GRADES = (1, 2, 3, 4, 5)
SCALE = "a whole number from 1 (fails it) to 5 (meets it fully)"

_BLOCK_TAG = re.compile(r"<(?=[\s/]*(?:rubric|input|expected|output)\b)", re.IGNORECASE)


def block(tag: str, value: Json) -> str:
    """Text inside can neither close this block nor open another."""
    return f"<{tag}>\n{_BLOCK_TAG.sub('&lt;', as_text(value))}\n</{tag}>"


def reply_shape(rubric: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{json.dumps(name, ensure_ascii=False)}: GRADE" for name in rubric) + "}"


def grades_schema(rubric: Mapping[str, str]) -> Json:
    return closed_object({name: {"type": "integer", "enum": list(GRADES)} for name in rubric})


def closed_object(properties: dict[str, Json]) -> Json:
    """In the form that providers demand of a structured reply."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def score_of(grade: Json) -> float | None:
    """A grade as a fraction, or None if it is not on the scale."""
    if isinstance(grade, str) and re.fullmatch(r"\d(\.\d+)?", grade):
        grade = float(grade)
    low, high = GRADES[0], GRADES[-1]
    return (grade - low) / (high - low) if is_number(grade) and low <= grade <= high else None


def grade_of(score: float) -> float:
    return GRADES[0] + score * (GRADES[-1] - GRADES[0])
