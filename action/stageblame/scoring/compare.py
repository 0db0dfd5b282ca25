"""Compare an output with a label, on the keys that the label names."""

from collections.abc import Iterator
from typing import NamedTuple

from stageblame.scoring.fields import MISSING, is_number, join, named, shown
from stageblame.values import Json

BOUND_SUFFIXES = ("_min", "_max")


class Bound(NamedTuple):
    limit: float
    is_lower: bool


class Mismatch(NamedTuple):
    path: str
    expected: Json
    got: Json

    @property
    def why(self) -> str:
        if isinstance(self.expected, Bound):
            wanted = f"at {'least' if self.expected.is_lower else 'most'} {self.expected.limit}"
        else:
            wanted = shown(self.expected)
        got = "missing" if self.got is MISSING else shown(self.got)
        return f"{named(self.path)} is {got}, expected {wanted}"


def is_bound(key: str, expected: Json) -> bool:
    return key.endswith(BOUND_SUFFIXES) and is_number(expected)


def named_pairs(expect: dict[str, Json], output: dict[str, Json]) -> Iterator[tuple[str, Json, Json]]:
    """Each key of the label, with what it asks for and what the output has."""
    for key, expected in expect.items():
        if key not in output and is_bound(key, expected):
            bounded, _, end = key.rpartition("_")
            yield bounded, Bound(expected, end == "min"), output.get(bounded, MISSING)
        else:
            yield key, expected, output.get(key, MISSING)


def first_mismatch(expected: Json, got: Json, path: str = "") -> Mismatch | None:
    if isinstance(expected, dict) and isinstance(got, dict):
        inner = (
            first_mismatch(want, have, join(path, key)) for key, want, have in named_pairs(expected, got)
        )
        return next(filter(None, inner), None)
    if isinstance(expected, list) and isinstance(got, list) and len(expected) == len(got):
        inner = (first_mismatch(want, have, path) for want, have in zip(expected, got, strict=True))
        return next(filter(None, inner), None)
    if isinstance(expected, Bound):
        holds = is_number(got) and (got >= expected.limit if expected.is_lower else got <= expected.limit)
    else:
        holds = expected == got and isinstance(expected, bool) == isinstance(got, bool)
    return None if holds else Mismatch(path, expected, got)
