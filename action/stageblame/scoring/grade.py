"""What a metric says about one output."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class JudgeStamp(NamedTuple):
    model: str
    prompt: str
    """A hash of the judge's prompt and the rubric."""


@dataclass(frozen=True, slots=True)
class Grade:
    value: float
    """From 0 to 1."""
    why: str | None = None
    """Why the value is short of 1."""
    field: str | None = None
    """The first field of the output that is wrong."""
    got: str | None = None
    """For `accuracy`: the category that the stage chose."""
    parts: Mapping[str, float] | None = None
    """Precision and recall, or the rubric's dimensions."""
    judge: JudgeStamp | None = None
