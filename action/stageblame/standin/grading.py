"""Grade a text on a rubric, by checking what each of the rubric's sentences asks for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from stageblame.standin.prompt import fields_of, text_of
from stageblame.standin.words import (
    figures,
    forbids,
    names,
    quotations,
    says,
    sentences,
    stems,
    word_limit,
)
from stageblame.values import Json

SLIP = 0.1
"""How often a grade is off by one."""
FACTUAL = re.compile(r"\b(?:figure|number|fact)s?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Work:
    input: str
    output: str
    expected: Json = None


def grade(work: Work, rubric: Mapping[str, Json], dice: Random) -> dict[str, int]:
    grades = {}
    for dimension, standard in rubric.items():
        slip = dice.choice((-1, 1)) if dice.random() < SLIP else 0
        grades[dimension] = min(5, max(1, 1 + round(4 * _merit(work, text_of(standard))) + slip))
    return grades


def _merit(work: Work, standard: str) -> float:
    """From 0 to 1. A text is as good as the demand that it meets worst."""
    if not work.output.strip():
        return 0
    merits = [merit for demand in sentences(standard) if (merit := _meets(work, demand)) is not None]
    return min(merits, default=_covers(work, standard) if work.expected else _is_grounded(work))


def _meets(work: Work, demand: str) -> float | None:
    """None for a demand that the stand-in cannot check."""
    if phrases := quotations(demand):
        return any(says(work.output, phrase) for phrase in phrases) != forbids(demand)
    if limit := word_limit(demand):
        return len(work.output.split()) <= limit
    if names(demand, "expected"):
        return _covers(work, demand)
    return _is_grounded(work) if FACTUAL.search(demand) else None


def _covers(work: Work, demand: str) -> float:
    """How much of what is expected the output has. Half of it or less earns nothing."""
    parts = [value for name, value in fields_of(work.expected) if names(demand, name)]
    content = figures if FACTUAL.search(demand) else stems
    wanted = content(text_of(parts or work.expected))
    return max(0, 2 * len(wanted & content(work.output)) / len(wanted) - 1) if wanted else 1


def _is_grounded(work: Work) -> bool:
    return figures(work.output) <= figures(work.input)
