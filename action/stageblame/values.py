"""JSON values, which are all that passes between stages."""

import hashlib
import json
from typing import Any, TypeAlias

Json: TypeAlias = Any

_TYPE_NAMES = {
    type(None): "null",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
}


def digest(*values: Json) -> str:
    """Name values by their content. Key order counts, because it reaches the model."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


def as_text(value: Json) -> str:
    """A string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def type_name(value: Json) -> str:
    return _TYPE_NAMES.get(type(value), "an object")
