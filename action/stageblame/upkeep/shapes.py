"""The structure of an input, and its identity."""

import hashlib
import json
from typing import TypeAlias

from stageblame.values import Json

Path: TypeAlias = tuple[str | None, ...]
"""The keys that lead to a value. None stands for any item of a list."""

MOST_CATEGORIES = 30
"""A field with more values than this is not a category."""

_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def fingerprint(value: Json, salt: str = "") -> str:
    """The same for equal values, whatever the order of their keys."""
    return hashlib.blake2b((salt + _canonical(value)).encode(), digest_size=8).hexdigest()


def nodes(value: Json) -> list[tuple[Path, Json]]:
    """The value and everything inside it."""
    found: list[tuple[Path, Json]] = [((), value)]
    for path, node in found:
        if type(node) is dict:
            found += [((*path, key), member) for key, member in node.items()]
        elif type(node) is list:
            inner = (*path, None)
            found += [(inner, item) for item in node]
    return found


def dotted(path: Path) -> str:
    return "".join("[]" if key is None else f".{key}" for key in path).removeprefix(".")


def may_be_category(value: Json) -> bool:
    return type(value) is bool or (type(value) is str and len(value) <= 40 and value.count(" ") < 3)


def shaped_like(example: Json, given: Json) -> Json:
    """A function's only argument may be recorded with or without its name. Follow the set's example."""
    if isinstance(example, dict) and not isinstance(given, dict):
        return dict.fromkeys(example, given) if len(example) == 1 else given
    if example is None or not isinstance(given, dict) or len(given) != 1:
        return given
    [(name, only)] = given.items()
    if not isinstance(example, dict):
        return only
    is_named = name not in example and isinstance(only, dict) and not example.keys().isdisjoint(only)
    return only if is_named else given
