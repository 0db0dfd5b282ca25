"""Pick a part of a value, and show it in a message."""

import json
from collections.abc import Iterator
from functools import cache

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from stageblame.values import Json

MISSING = object()


def pick(field: str | None, value: Json) -> Json:
    """What a JMESPath expression selects. MISSING is not the same as a null that is really there."""
    if field is None:
        return value
    if isinstance(value, dict) and field in value:
        return value[field]
    try:
        found = _compiled(field).search(value)
        if found is None and _compiled(field).search(_without_nulls(value)) is None:
            return MISSING
    except (JMESPathError, TypeError):
        return MISSING
    return found


def leaves(value: Json, path: str) -> Iterator[tuple[str, Json]]:
    """Every value inside that is neither a list nor an object, with its path."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from leaves(member, join(path, key))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path)
    else:
        yield path, value


def join(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def named(path: str) -> str:
    return path or "the output"


def shown(value: Json) -> str:
    return shortened(json.dumps(value, ensure_ascii=False), 80)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-limit // 2 :]}"


def is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@cache
def _compiled(field: str) -> ParsedResult:
    return jmespath.compile(field)


def _without_nulls(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _without_nulls(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return False if value is None else value
