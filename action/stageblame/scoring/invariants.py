"""What must hold between a stage's input and its output, with no label."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from stageblame.scoring.fields import is_number, join, leaves, named, shown
from stageblame.values import Json

Breaches: TypeAlias = Iterator[tuple[str, str]]
"""The path in the output and the reason, for each."""


def verbatim(source: Json, output: Json, path: str) -> Breaches:
    text = "\0".join(spelling for _, spelling in _entities(source, ""))
    for at, entity in _entities(output, path):
        if entity not in text:
            yield at, f"{named(at)} has {shown(entity)}, which is not in the input"


def count(source: Json, output: Json, path: str) -> Breaches:
    if _size(output) > _size(source):
        yield path, f"{named(path)} has {_size(output)} items, and its source only {_size(source)}"


def length(source: Json, output: Json, path: str) -> Breaches:
    """A text comes from its namesake in the source, or else at best from the longest text there."""
    if isinstance(output, dict):
        for key, member in output.items():
            yield from length(
                source.get(key, source) if isinstance(source, dict) else source, member, join(path, key)
            )
    elif isinstance(output, list):
        paired = isinstance(source, list) and len(source) == len(output)
        for index, item in enumerate(output):
            yield from length(source[index] if paired else source, item, path)
    elif isinstance(output, str):
        longest = max((len(text) for _, text in _entities(source, "")), default=0)
        if len(output) > longest:
            yield path, f"{named(path)} has {len(output)} characters, and its source only {longest}"


BUILT_IN: Mapping[str, Callable[[Json, Json, str], Breaches]] = {
    "verbatim": verbatim,
    "count": count,
    "length": length,
}


def _entities(value: Json, path: str) -> Iterator[tuple[str, str]]:
    for at, leaf in leaves(value, path):
        if isinstance(leaf, str):
            yield at, leaf
        elif is_number(leaf):
            yield at, str(leaf).removesuffix(".0")


def _size(value: Json) -> float:
    if isinstance(value, str):
        return sum(1 for line in value.splitlines() if line.strip())
    return len(value) if isinstance(value, dict | list) else value or 0
